"""SSIM and Piella and Heijmans' weighted quality index QW, over square windows. Shapes are as in quality_losses."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

WINDOWS = (3, 5, 7, 9, 11)
_MEAN_CONSTANT, _SPREAD_CONSTANT = 0.01**2, 0.03**2
_TINY = 1e-6


@cache
def _box_rows(length: int, window: int, stride: int, device: torch.device) -> Tensor:
    offsets = torch.arange(length) - torch.arange(0, length - window + 1, stride)[:, None]
    return (((offsets >= 0) & (offsets < window)) / window).to(device)


def similarities(fused: Tensor, pair: Tensor, window: int, stride: int = 1) -> tuple[Tensor, Tensor, Tensor]:
    """For each window and source: SSIM, the universal quality index, and the source's variance."""
    rows, columns = (_box_rows(side, window, stride, pair.device) for side in pair.shape[2:])
    mean, own_mean, square, own_square, product = (
        rows @ (moment @ columns.T) for moment in (pair, fused, pair * pair, fused * fused, pair * fused)
    )
    variance, covariance = (square - mean**2).clamp(min=0), product - mean * own_mean
    spread = variance + (own_square - own_mean**2).clamp(min=0)
    ssim, index = (
        (2 * mean * own_mean + level) / (mean**2 + own_mean**2 + level) * (2 * covariance + noise) / (spread + noise)
        for level, noise in ((_MEAN_CONSTANT, _SPREAD_CONSTANT), (_TINY, _TINY))
    )
    return ssim, index, variance


def multi_window_scores(fused: Tensor, pair: Tensor, windows: Sequence[int] = WINDOWS) -> tuple[Tensor, Tensor]:
    """MWSSIM and QW. In both, each source counts by its share of the local variance; in QW, each window also counts
    by the larger of its two variances."""
    scores = []
    for window in windows:
        ssim, index, variance = similarities(fused, pair, window)
        share = (variance + _TINY) / (variance + _TINY).sum(1, keepdim=True)
        saliency = variance.amax(1) + _TINY
        quality = ((share * index).sum(1) * saliency).sum((1, 2)) / saliency.sum((1, 2))
        scores.append(torch.stack([(share * ssim).sum(1).mean(), quality.mean()]))
    mwssim, qw = torch.stack(scores).mean(0)
    return mwssim, qw

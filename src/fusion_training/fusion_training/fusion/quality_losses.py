"""Differentiable forms of Qabf, VIF and SCD, and the terms that keep a picture looking right.

Images are (batch, 1, rows, columns) in 0..1; `pair` stacks the two sources as channels.
"""

from functools import cache

import cv2
import torch
from torch import Tensor
from torch.nn import functional


def sobel(images: Tensor) -> tuple[Tensor, Tensor]:
    """Horizontal and vertical responses, without the border."""
    across = images[..., 2:] - images[..., :-2]
    down = images[..., 2:, :] - images[..., :-2, :]
    return (
        across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :],
        down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:],
    )


def edge_transfer(fused: Tensor, pair: Tensor) -> Tensor:
    """Qabf of each image, with the true angle between two edges."""
    (fx, fy), (sx, sy) = sobel(fused), sobel(pair)
    fused_strength, strength = (fx * fx + fy * fy + 1e-5).sqrt(), (sx * sx + sy * sy + 1e-8).sqrt()
    ratio = torch.minimum(fused_strength, strength) / torch.maximum(fused_strength, strength)
    angle = torch.atan((fx * sy - fy * sx).abs() / ((fx * sx + fy * sy).abs() + 1e-6))
    quality = torch.sigmoid(15 * (ratio - 0.5)) * torch.sigmoid(22 * (0.2 - angle * (2 / torch.pi)))
    return (quality * strength).sum((1, 2, 3)) / strength.sum((1, 2, 3))


@cache
def _gaussian_rows(length: int, window: int, stride: int, device: torch.device) -> Tensor:
    """A Gaussian filter as a banded matrix, which a CPU applies far faster than a one-channel convolution."""
    kernel = torch.from_numpy(cv2.getGaussianKernel(window, window / 5)).float().ravel()
    starts = range(0, length - window + 1, stride)
    return torch.stack([functional.pad(kernel, (start, length - window - start)) for start in starts]).to(device)


def _blur(images: Tensor, window: int, stride: int) -> Tensor:
    rows, columns = (_gaussian_rows(side, window, stride, images.device) for side in images.shape[2:])
    return rows @ (images @ columns.T)


def information_fidelity(fused: Tensor, pair: Tensor) -> Tensor:
    """VIF of each image, summed over the sources. Wide windows are sampled sparsely."""
    fused, pair = (255 * (x - x.mean((2, 3), keepdim=True)) for x in (fused, pair))
    kept = total = torch.zeros_like(pair[..., 0, 0])
    for window, stride in ((17, 4), (9, 2), (5, 1), (3, 1)):
        if window != 17:
            fused, pair = _blur(fused, window, 2), _blur(pair, window, 2)
        fused_mean, mean = _blur(fused, window, stride), _blur(pair, window, stride)
        fused_variance = (_blur(fused * fused, window, stride) - fused_mean**2).clamp(min=0)
        variance = (_blur(pair * pair, window, stride) - mean**2).clamp(min=0)
        covariance = _blur(pair * fused, window, stride) - mean * fused_mean
        gain = (covariance / (variance + 1e-2)).clamp(min=0)
        noise = (fused_variance - gain * covariance).clamp(min=0) + 2
        kept = kept + torch.log1p(gain**2 * variance / noise).sum((2, 3)) * stride**2
        total = total + torch.log1p(variance / 2).sum((2, 3)) * stride**2
    return (kept / (total + 1)).sum(1)


def difference_correlation(fused: Tensor, pair: Tensor) -> Tensor:
    """SCD of each image: how well what is left after removing one source correlates with the other."""
    fused, pair = fused[..., ::2, ::2], pair[..., ::2, ::2]
    rest, other = (x.flatten(2) - x.mean((2, 3))[..., None] for x in (fused - pair, pair.flip(1)))
    return functional.cosine_similarity(rest, other, dim=2, eps=1e-3).sum(1)


def darkening(fused: Tensor, pair: Tensor) -> Tensor:
    """How far regions fall below the brighter source. Bright regions may, to make room for the other's detail."""
    floor = functional.avg_pool2d(pair, 4).amax(1, keepdim=True).clamp(max=0.62)
    return (floor - functional.avg_pool2d(fused, 4)).relu().mean()


def washing_out(fused: Tensor, pair: Tensor) -> Tensor:
    """How far the picture is brighter than its brighter source, and its highlights than either source's."""
    fused, pair = functional.avg_pool2d(fused, 4), functional.avg_pool2d(pair, 4)
    overall = fused.mean((1, 2, 3)) - pair.mean((2, 3)).amax(1).clamp(0.3, 0.55)
    return overall.relu().mean() * 0.25 + (fused - pair.amax(1, keepdim=True).clamp(min=0.7)).relu().mean()


def invented_shading(fused: Tensor, pair: Tensor) -> Tensor:
    """Slopes between regions that are steeper than both sources' together, which the eye sees as halos."""
    total = fused.new_zeros(())
    for cell in (4, 4):
        fused, pair = functional.avg_pool2d(fused, cell), functional.avg_pool2d(pair, cell)
        for axis in (2, 3):
            total = total + (fused.diff(dim=axis).abs() - pair.diff(dim=axis).abs().sum(1, keepdim=True)).relu().mean()
    return total


def lost_in_glare(fused: Tensor, pair: Tensor) -> Tensor:
    """Where the first source is burnt out, the share of the second's structure that the picture lacks.

    Such places are small and their edges weak, so Qabf alone would leave them white.
    """
    fused, (first, second) = functional.avg_pool2d(fused, 2), functional.avg_pool2d(pair, 2).split(1, 1)
    burnt = -functional.max_pool2d(-first, 3, 1) > 0.97
    missing = present = fused.new_zeros(len(fused))
    for shown, slope in zip(sobel(fused), sobel(second), strict=True):
        missing = missing + ((slope.abs() - shown * slope.sign()).relu() * burnt).mean((1, 2, 3))
        present = present + (slope.abs() * burnt).mean((1, 2, 3))
    return (missing / (present + 0.002)).mean()

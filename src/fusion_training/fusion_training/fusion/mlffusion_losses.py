"""MLFFusion's three losses, each a mean absolute error. Images are (batch, channel, rows, columns) in 0..1."""

import torch
from torch import Tensor
from torch.nn import functional

from fusion_training.fusion.quality_losses import sobel


def gradient(images: Tensor) -> Tensor:
    """Sobel, in levels per pixel. Left eight times as large it outweighs intensity, and thermal is learnt inverted."""
    across, down = sobel(images)
    return (across.abs() + down.abs()) / 8


def detail_loss(fused: Tensor, visible: Tensor, thermal: Tensor) -> Tensor:
    return functional.l1_loss(gradient(fused), torch.maximum(gradient(thermal), gradient(visible)))


def base_loss(fused: Tensor, visible: Tensor, thermal: Tensor) -> Tensor:
    return functional.l1_loss(fused, torch.maximum(thermal, visible))


def cut_tiles(images: Tensor, side: int) -> Tensor:
    """(batch * tiles, channel, side, side), each image's tiles together and row by row."""
    return images.unfold(2, side, side).unfold(3, side, side).permute(0, 2, 3, 1, 4, 5).flatten(0, 2)


def illumination_loss(
    fused: Tensor, visible: Tensor, thermal: Tensor, levels: Tensor, side: int, summed: bool
) -> Tensor:
    """`levels` has one value for each of `cut_tiles`. An image's tiles are averaged, or `summed` as in the text."""
    to_visible, to_thermal = (cut_tiles((fused - source).abs(), side).mean((1, 2, 3)) for source in (visible, thermal))
    costs = levels * to_visible + (1 - levels) * to_thermal
    return costs.sum() / len(fused) if summed else costs.mean()

"""YOLOv5s with coordinate attention, as Ma et al. run it on the fused picture."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import C3, SPPF, Conv, Focus

from fusion_training.detection.head import plain_head, scaled_widths

_WIDTHS = (64, 128, 256, 512, 1024)
_REPEATS = (1, 2, 3, 1)
_REDUCTION = 32


class CoordinateAttention(nn.Module):
    """Hou et al. 2021: one gate for each row and one for each column."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = max(8, width // _REDUCTION)
        self.reduce = Conv(width, hidden, 1, act=nn.Hardswish())
        self.rows, self.columns = nn.Conv2d(hidden, width, 1), nn.Conv2d(hidden, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = self.reduce(torch.cat([maps.mean(3), maps.mean(2)], 2)[..., None])
        rows, columns = pooled.split(list(maps.shape[2:]), 2)
        return maps * (self.rows(rows).sigmoid() * self.columns(columns).sigmoid().transpose(2, 3))


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0)


class Yolov5(nn.Module):
    """A `scale` of 0.5 is YOLOv5s. Attention follows each of the three stages that feed the neck."""

    def __init__(self, inputs: int, classes: int, scale: float, attention: bool) -> None:
        super().__init__()
        widths = scaled_widths(_WIDTHS, scale)
        stages = [
            nn.Sequential(Conv(before, after, 3, 2), C3(after, after, repeats))
            for before, after, repeats in zip(widths, widths[1:], _REPEATS, strict=False)
        ]
        fine, middle, coarse = widths[2:]
        self.stem = nn.Sequential(Focus(inputs, widths[0], 3), stages[0])
        self.stages = nn.ModuleList(stages[1:])
        self.pool = SPPF(coarse, coarse)
        self.narrow = nn.ModuleList([Conv(coarse, middle, 1), Conv(middle, fine, 1)])
        self.up = nn.ModuleList([C3(2 * middle, middle, 1, False), C3(2 * fine, fine, 1, False)])
        self.shrink = nn.ModuleList([Conv(fine, fine, 3, 2), Conv(middle, middle, 3, 2)])
        self.down = nn.ModuleList([C3(2 * fine, middle, 1, False), C3(2 * middle, coarse, 1, False)])
        self.head = plain_head(classes, widths[2:])
        self.attention = nn.ModuleList(CoordinateAttention(w) if attention else nn.Identity() for w in widths[2:])

    def forward(self, planes: Tensor) -> Any:
        maps, levels = self.stem(planes), []
        for stage, attention in zip(self.stages, self.attention, strict=True):
            levels.append(maps := attention(stage(maps)))
        maps, narrowed = self.pool(maps), []
        for narrow, up, level in zip(self.narrow, self.up, levels[1::-1], strict=True):
            narrowed.append(narrow(maps))
            maps = up(torch.cat([_doubled(narrowed[-1]), level], 1))
        outputs = [maps]
        for shrink, down, level in zip(self.shrink, self.down, narrowed[::-1], strict=True):
            outputs.append(down(torch.cat([shrink(outputs[-1]), level], 1)))
        return self.head(outputs)

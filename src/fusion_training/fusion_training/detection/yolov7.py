"""Ge et al.'s YOLOv7-Fusion: an E-ELAN backbone for each sensor, joined by CE-Fusion at three scales."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import CBAM, SPPF, Conv

from fusion_training.detection.head import plain_head, scaled_widths

_STEM_WIDTHS = (32, 64, 128)
_STAGE_WIDTHS = (256, 512, 1024, 1024)
_NECK_WIDTHS = (128, 256, 512)


class Elan(nn.Module):
    """Two 1x1 branches, one of which runs on through two pairs of 3x3 convolutions. All four results are merged."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.short, self.long = Conv(inputs, hidden, 1), Conv(inputs, hidden, 1)
        self.pairs = nn.ModuleList(nn.Sequential(Conv(hidden, hidden, 3), Conv(hidden, hidden, 3)) for _ in range(2))
        self.merge = Conv(4 * hidden, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        parts = [self.short(maps), self.long(maps)]
        for pair in self.pairs:
            parts.append(pair(parts[-1]))
        return self.merge(torch.cat(parts, 1))


class _Halve(nn.Module):
    """YOLOv7's transition: a pooled half and a strided half."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.pooled = nn.Sequential(nn.MaxPool2d(2), Conv(inputs, outputs // 2, 1))
        self.strided = nn.Sequential(Conv(inputs, outputs // 2, 1), Conv(outputs // 2, outputs // 2, 3, 2))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([self.pooled(maps), self.strided(maps)], 1)


class _Backbone(nn.Module):
    def __init__(self, stem: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            Conv(3, stem[1], 3, 2), Conv(stem[1], stem[2], 3, 2), Elan(stem[2], widths[0] // 4, widths[0])
        )
        self.stages = nn.ModuleList(
            nn.Sequential(_Halve(before, before), Elan(before, after // 4, after)) for before, after in pairwise(widths)
        )

    def forward(self, planes: Tensor) -> list[Tensor]:
        maps = self.stem(planes)
        return [maps := stage(maps) for stage in self.stages]


class CeFusion(nn.Module):
    """CBAM on each branch and their Hadamard product, joined, then a residual block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.ModuleList(CBAM(width) for _ in range(2))
        self.cross = Conv(width, width, 1)
        self.join = Conv(3 * width, width, 1)
        self.residual = nn.Sequential(Conv(width, width // 4, 1), Conv(width // 4, width, 3))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        joined = self.join(torch.cat([self.attend[0](first), self.attend[1](second), self.cross(first * second)], 1))
        return joined + self.residual(joined)


class Yolov7(nn.Module):
    """One sensor, the mean of two pictures (`early`), or two backbones with CE-Fusion. A `scale` of 1 is YOLOv7."""

    def __init__(self, sensor_channels: Sequence[int], classes: int, scale: float, early: bool) -> None:
        super().__init__()
        stem, widths, neck = (scaled_widths(full, scale) for full in (_STEM_WIDTHS, _STAGE_WIDTHS, _NECK_WIDTHS))
        self._channels, self._early = list(sensor_channels), early
        self.backbones = nn.ModuleList(_Backbone(stem, widths) for _ in range(1 if early else len(sensor_channels)))
        self.fusion = nn.ModuleList(CeFusion(width) for width in widths[1:] if len(self.backbones) == 2)
        self.pool = SPPF(widths[3], neck[2])
        self.lateral = nn.ModuleList(Conv(widths[i + 1], neck[i], 1) for i in (1, 0))
        self.narrow = nn.ModuleList(Conv(neck[i + 1], neck[i], 1) for i in (1, 0))
        self.up = nn.ModuleList(Elan(2 * neck[i], neck[i] // 2, neck[i]) for i in (1, 0))
        self.shrink = nn.ModuleList(_Halve(neck[i], neck[i + 1]) for i in (0, 1))
        self.down = nn.ModuleList(Elan(2 * neck[i], neck[i] // 2, neck[i]) for i in (1, 2))
        self.head = plain_head(classes, neck)

    def forward(self, planes: Tensor) -> Any:
        pictures = [part.expand(-1, 3, -1, -1) for part in planes.split(self._channels, 1)]
        pictures = [torch.stack(pictures).mean(0)] if self._early else pictures
        levels, *others = (backbone(picture) for backbone, picture in zip(self.backbones, pictures, strict=True))
        if others:
            levels = [fuse(*maps) for fuse, *maps in zip(self.fusion, levels, others[0], strict=True)]
        path = [self.pool(levels[2])]
        for lateral, narrow, up, level in zip(self.lateral, self.narrow, self.up, levels[1::-1], strict=True):
            path.append(up(torch.cat([lateral(level), functional.interpolate(narrow(path[-1]), None, 2.0)], 1)))
        outputs = [path.pop()]
        for shrink, down in zip(self.shrink, self.down, strict=True):
            outputs.append(down(torch.cat([shrink(outputs[-1]), path.pop()], 1)))
        return self.head(outputs)

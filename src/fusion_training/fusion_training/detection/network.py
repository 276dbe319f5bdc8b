"""The fast detector: a pretrained MobileNetV4 over all sensors' planes, a narrow pyramid and Ultralytics' head."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import DFL, Conv, Detect

from fusion_training.backbone import mobilenet
from fusion_training.detection.head import ready

_DISTANCE_BINS = 8
_BACKBONE_WIDTHS = (64, 96, 128)
_PYRAMID_WIDTHS = (48, 64, 64)
_LAST_STAGE_BLOCKS = 4  # of six; the other two do not fit the time budget


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Module:
    """ReLU, which ONNX Runtime fuses into the convolution; Ultralytics' SiLU is a pass of its own."""
    return Conv(inputs, outputs, kernel, act=nn.ReLU(inplace=True))


class _ExpectedDistance(DFL):
    """Ultralytics' decoding of distance bins, without a Softmax over short rows, which is slow in ONNX Runtime."""

    def forward(self, x: Tensor) -> Tensor:
        bins = self.conv.weight.view(1, -1)
        odds = x.unflatten(1, (4, _DISTANCE_BINS)).clamp(-60, 60).exp()
        moments = torch.cat([bins, torch.ones_like(bins)]) @ odds
        return moments[:, :, 0] / moments[:, :, 1]


class FastDetector(nn.Module):
    """Standardized planes in; in evaluation mode, (batch, 4 + classes, anchors) out, as Ultralytics exports it."""

    def __init__(self, sensor_channels: Sequence[int], classes: int, pretrained: bool) -> None:
        super().__init__()
        backbone = mobilenet(pretrained, narrow=True)
        colour = backbone.conv_stem.weight.data
        stem = nn.Conv2d(sum(sensor_channels), len(colour), 3, 2, 1, bias=False)
        stem.weight.data = torch.cat([colour if n == 3 else colour.sum(1, keepdim=True) for n in sensor_channels], 1)
        self.backbone = nn.ModuleList(
            [
                nn.Sequential(stem, backbone.bn1, *backbone.blocks[:2]),
                backbone.blocks[2],
                backbone.blocks[3][:_LAST_STAGE_BLOCKS],
            ]
        )

        widths = _PYRAMID_WIDTHS
        self.lateral = nn.ModuleList(_conv(i, o, 1) for i, o in zip(_BACKBONE_WIDTHS, widths, strict=True))
        self.narrow = nn.ModuleList(_conv(i, o, 1) for i, o in zip(widths[1:], widths, strict=False))
        self.blend = nn.ModuleList(_conv(width, width, 3) for width in widths)

        self.head = Detect(classes, reg_max=_DISTANCE_BINS, ch=widths)
        kernels = (1, 1, 3)  # only the coarsest level has few enough pixels to afford 3x3
        self.head.cv2, self.head.cv3 = (
            nn.ModuleList(
                nn.Sequential(_conv(width, hidden, kernel), nn.Conv2d(hidden, outputs, 1))
                for width, kernel in zip(widths, kernels, strict=True)
            )
            for hidden, outputs in ((32, 4 * _DISTANCE_BINS), (48, classes))
        )
        self.head.dfl = _ExpectedDistance(_DISTANCE_BINS)
        ready(self.head)

    def forward(self, planes: Tensor) -> Any:
        levels = []
        for stage, lateral in zip(self.backbone, self.lateral, strict=True):
            planes = stage(planes)
            levels.append(lateral(planes))
        for index in reversed(range(len(levels))):
            if index + 1 < len(levels):
                levels[index] = levels[index] + functional.interpolate(self.narrow[index](levels[index + 1]), None, 2.0)
            levels[index] = self.blend[index](levels[index])
        return self.head(levels)

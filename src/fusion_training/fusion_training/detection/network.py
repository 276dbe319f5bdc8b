"""The fast detector: a pretrained MobileNetV4 over all sensors' planes, a narrow pyramid and Ultralytics' head."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import DFL, Conv, Detect

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
STRIDES = (8, 16, 32)
_STEM_WIDTH = 16
_DISTANCE_BINS = 8
_BACKBONE_WIDTHS = (64, 96, 128)
_PYRAMID_WIDTHS = (48, 64, 64)
_LAST_STAGE_BLOCKS = 4  # of six; the other two do not fit the time budget


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Module:
    """ReLU, which ONNX Runtime fuses into the convolution; Ultralytics' SiLU is a pass of its own."""
    return Conv(inputs, outputs, kernel, act=nn.ReLU(inplace=True))


class _SinglePrecisionConv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if input.device.type != "cpu" or input.dtype == torch.float32:
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def _avoid_slow_cpu_gradients(network: nn.Module) -> None:
    """oneDNN has no fast gradient for 5x5 depthwise weights, nor for strided depthwise layers in bfloat16.

    Freezing the first and running the second in float32 more than doubles the speed of training on a CPU.
    """
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.weight.requires_grad_(layer.kernel_size != (5, 5))
            if layer.stride != (1, 1):
                layer.__class__ = _SinglePrecisionConv


def _narrow_stem(backbone: Any) -> None:
    """Keeps the stem's channels that matter most to the next layer. At half resolution each one is costly."""
    norm, following = backbone.bn1, backbone.blocks[0][0].conv
    influence = norm.weight.abs() * following.weight.transpose(0, 1).flatten(1).norm(dim=1)
    kept = influence.argsort(descending=True, stable=True)[:_STEM_WIDTH]
    for tensor in (backbone.conv_stem.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var):
        tensor.data = tensor.data[kept]
    following.weight.data = following.weight.data[:, kept]
    norm.num_features = following.in_channels = _STEM_WIDTH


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
        backbone: Any = timm.create_model(BACKBONE, pretrained=pretrained)
        _narrow_stem(backbone)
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
        _avoid_slow_cpu_gradients(self.backbone)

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
        self.head.stride = torch.tensor(STRIDES, dtype=torch.float32)
        self.head.export = self.head.dynamic = True
        self.head.bias_init()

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

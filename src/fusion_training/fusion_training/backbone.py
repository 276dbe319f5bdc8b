"""The pretrained backbone of the fast detectors and the fast classifier."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

_NAME = "mobilenetv4_conv_small.e2400_r224_in1k"
_STEM_WIDTH = 16


def mobilenet(pretrained: bool, narrow: bool = False) -> Any:
    backbone = timm.create_model(_NAME, pretrained=pretrained)
    if narrow:
        _narrow_stem(backbone)
    _avoid_slow_cpu_gradients(backbone)
    return backbone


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

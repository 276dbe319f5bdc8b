"""Chen et al.'s multi-kernel dense network."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import SpatialAttention

_TRANSITION_WIDTH_SHARE = 2
_TAKES = ((0,), (1,), (2,), (3,), (1, 4), (2, 5))
"""What each bottleneck is given: 0 is the image, and N is transition N."""
_HALVES = (True, True, True, False, False, False)
_HIDDEN = 512


def _unit(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm2d(inputs), nn.ReLU(), nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2, bias=False)
    )


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, growth: int, kernel: int) -> None:
        super().__init__()
        self.grow = nn.Sequential(_unit(inputs, 2 * growth, 1), _unit(2 * growth, growth, kernel))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([maps, self.grow(maps)], 1)


class DenseModule(nn.Module):
    """Six bottlenecks, each followed by a transition. Out come the image and all transitions."""

    def __init__(self, growth: int, kernel: int) -> None:
        super().__init__()
        widths = [3, *[growth // _TRANSITION_WIDTH_SHARE or 1] * len(_TAKES)]
        self.outputs = sum(widths)
        inputs = [sum(widths[index] for index in taken) for taken in _TAKES]
        self.bottlenecks = nn.ModuleList(_Bottleneck(width, growth, kernel) for width in inputs)
        self.transitions = nn.ModuleList(_unit(i + growth, o, 1) for i, o in zip(inputs, widths[1:], strict=True))

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = [image]
        for taken, halves, bottleneck, transition in zip(
            _TAKES, _HALVES, self.bottlenecks, self.transitions, strict=True
        ):
            side = maps[taken[-1]].shape[-1]
            given = torch.cat([functional.avg_pool2d(maps[i], maps[i].shape[-1] // side) for i in taken], 1)
            maps.append(functional.avg_pool2d(transition(bottleneck(given)), 2 if halves else 1))
        return maps


class Attention(nn.Module):
    """Channel attention, a convolution down to three channels, and spatial attention, on maps of several sizes.

    The result is that of upsampling and concatenating the maps first. The first two steps are linear in the maps,
    so each is reduced at its own size, which takes a quarter of the time.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel, self.reduce, self.spatial = (
            nn.Conv2d(width, width, 1),
            nn.Conv2d(width, 3, 1),
            SpatialAttention(3),
        )

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        gates = self.channel(torch.cat([part.mean((2, 3), keepdim=True) for part in maps], 1)).sigmoid()
        mixes = (self.reduce.weight.flatten(1) * gates.flatten(1)[:, None]).split([m.shape[1] for m in maps], 2)
        by_side: dict[int, Tensor] = {}
        for mix, part in zip(mixes, maps, strict=True):
            reduced = (mix @ part.flatten(2)).unflatten(2, part.shape[2:])
            by_side[part.shape[2]] = reduced + by_side.get(part.shape[2], 0)
        total = sum(functional.interpolate(part, maps[0].shape[2:]) for part in by_side.values())
        return self.spatial(total + cast(Tensor, self.reduce.bias)[:, None, None])


class DenseClassifier(nn.Module):
    def __init__(self, kernels: Sequence[int], growth: int, input_side: int, pooled_side: int, classes: int) -> None:
        super().__init__()
        modules = [DenseModule(growth, kernel) for kernel in kernels]
        self.dense = nn.ModuleList(modules)
        width, features = 3 + sum(module.outputs for module in modules), 3 * growth
        self.attention = Attention(width)
        self.classifier = nn.Sequential(
            nn.Conv2d(3, features, 3, 2, 1),
            nn.ReLU(),
            nn.Conv2d(features, features, 3, 1, 1, bias=False),
            nn.BatchNorm2d(features),
            nn.ReLU(),
            nn.AvgPool2d(input_side // 2 // pooled_side),
            nn.Flatten(),
            nn.Linear(features * pooled_side**2, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, classes),
        )

    def forward(self, image: Tensor) -> Tensor:
        return self.classifier(self.attention([image, *(part for module in self.dense for part in module(image))]))

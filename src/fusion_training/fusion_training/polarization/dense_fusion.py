"""Ma et al.'s fusion of S0 and DoLP: a dense encoder, a decoder, and Laplacian sharpening."""

from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fusion_core.models.metadata import Metadata
from fusion_training.data.samples import Samples
from fusion_training.fusion import structure_losses
from fusion_training.fusion.crops import FixedCrops
from fusion_training.fusion.pairs import PairRecipe, list_pairs
from fusion_training.task import Task

_GROWTH = 16
_DECODER_WIDTHS = (128, 64, 32, 16)
_QW_WEIGHT = 0.1
_SHARPEN = torch.tensor([[0, -1, 0], [-1, 5, -1], [0, -1, 0.0]]).view(1, 1, 3, 3)
"""The picture less its four-neighbour Laplacian."""


def _conv(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True))


class DenseFusion(nn.Module):
    """One encoder serves both pictures. Sharpening is a step after the network, so training does not see it."""

    def __init__(self, sharpen: bool) -> None:
        super().__init__()
        self.first = _conv(1, _GROWTH)
        self.dense = nn.ModuleList(_conv(_GROWTH * layer, _GROWTH) for layer in (1, 2, 3))
        self.decoder = nn.Sequential(*map(_conv, _DECODER_WIDTHS, _DECODER_WIDTHS[1:]))
        self.last = nn.Conv2d(_DECODER_WIDTHS[-1], 1, 3, padding=1)
        self._sharpen = sharpen
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="linear" if layer is self.last else "relu")
                nn.init.zeros_(layer.bias)

    def encode(self, picture: Tensor) -> Tensor:
        maps = self.first(picture)
        for layer in self.dense:
            maps = torch.cat([maps, layer(maps)], 1)
        return maps

    def forward(self, pair: Tensor) -> Tensor:
        fused = self.last(self.decoder(torch.cat([self.encode(picture) for picture in pair.split(1, 1)], 1)))
        if self.training or not self._sharpen:
            return fused
        return functional.conv2d(functional.pad(fused, (1, 1, 1, 1), "replicate"), _SHARPEN.to(fused))


class DenseFusionRecipe(PairRecipe):
    task: Literal["dense_fusion"]
    crops: PositiveInt = 4352
    crop: PositiveInt = 32
    sharpen: bool = True


class DenseFusionTask(Task[DenseFusionRecipe]):
    recipe_type = DenseFusionRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return DenseFusion(self.recipe.sharpen)

    def samples(self) -> Samples:
        return FixedCrops(list_pairs(self.recipe), self.recipe.crops, self.recipe.crop, self.recipe.seed)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        pair = torch.cat([batch[sensor] for sensor in self.recipe.sensors], 1)
        ssim, quality = structure_losses.multi_window_scores(network(pair), pair)
        return {"mwssim": 1 - ssim, "qw": _QW_WEIGHT * (1 - quality)}

    def metadata(self) -> Metadata:
        return self.recipe.metadata()

"""Training MLFFusion."""

from functools import cached_property
from typing import Literal

import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from fusion_core.models.catalogue import find_model
from fusion_core.models.metadata import Metadata
from fusion_training.data.samples import Samples
from fusion_training.fusion import mlffusion_losses as losses
from fusion_training.fusion.crops import FixedCrops
from fusion_training.fusion.mlffusion import IlluminationNetwork, MLFFusion
from fusion_training.fusion.pairs import PairRecipe, list_pairs
from fusion_training.task import Task
from fusion_training.weights import load_weights

_INTENSITY_WEIGHT, _DETAIL_WEIGHT = 5, 50
_RGB_TO_LUMINANCE = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)


class MLFFusionRecipe(PairRecipe):
    task: Literal["mlffusion"]
    scale: PositiveFloat = 1.0
    mlff: bool = True
    saconv: bool = True
    crops: PositiveInt = 6400
    crop: PositiveInt = 64
    tile: int = Field(32, ge=16)
    tile_loss: Literal["visible_mean", "fused_sum", "none"] = "visible_mean"
    """Which tile the illumination is judged on, and how tiles combine. `fused_sum` is the paper's text."""
    illumination: str = "paper"
    """The illumination network: the shipped one, or the path of an exported one."""

    @model_validator(mode="after")
    def _check_tiles(self) -> "MLFFusionRecipe":
        if self.crop % self.tile:
            raise ValueError("crop must be a whole number of tiles")
        return self


class MLFFusionTask(Task[MLFFusionRecipe]):
    recipe_type = MLFFusionRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return MLFFusion(self.recipe.scale, self.recipe.mlff, self.recipe.saconv)

    def samples(self) -> Samples:
        return FixedCrops(list_pairs(self.recipe), self.recipe.crops, self.recipe.crop, self.recipe.seed)

    @cached_property
    def _illumination(self) -> IlluminationNetwork:
        network = IlluminationNetwork()
        load_weights(network, find_model("illumination", self.recipe.illumination))
        return network.eval().requires_grad_(False)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        colour, thermal, recipe = batch["visible"], batch["thermal"], self.recipe
        visible = (colour * _RGB_TO_LUMINANCE.to(colour)).sum(1, keepdim=True)
        fused = network(torch.cat([visible, thermal], 1))
        terms = {
            "base": _INTENSITY_WEIGHT * losses.base_loss(fused, visible, thermal),
            "detail": _DETAIL_WEIGHT * losses.detail_loss(fused, visible, thermal),
        }
        if recipe.tile_loss != "none":
            as_text = recipe.tile_loss == "fused_sum"
            judged = colour + (fused - visible) if as_text else colour
            levels = self._illumination.to(colour.device).level(losses.cut_tiles(judged, recipe.tile))
            cost = losses.illumination_loss(fused, visible, thermal, levels, recipe.tile, summed=as_text)
            terms["illumination"] = _INTENSITY_WEIGHT * cost
        return terms

    def metadata(self) -> Metadata:
        return self.recipe.metadata()

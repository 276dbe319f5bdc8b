"""Training the day and night classifier that weights MLFFusion's tile loss."""

from typing import Literal

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from fusion_core.errors import FusionError
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import to_picture
from fusion_core.models.metadata import Metadata
from fusion_training.data.samples import Samples
from fusion_training.fusion.crops import FixedCrops
from fusion_training.fusion.mlffusion import IlluminationNetwork
from fusion_training.fusion.pairs import PairRecipe, list_pairs
from fusion_training.task import Task


class IlluminationRecipe(PairRecipe):
    task: Literal["illumination"]
    images: PositiveInt = 50
    """This many of the brightest visible images are day, and as many of the darkest are night."""
    crops: PositiveInt = 6400
    crop: PositiveInt = 64


class IlluminationTask(Task[IlluminationRecipe]):
    recipe_type = IlluminationRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return IlluminationNetwork()

    def samples(self) -> Samples:
        recipe = self.recipe
        pairs = sorted(list_pairs(recipe), key=lambda e: -to_picture(read_image(e.files["visible"]), "visible").mean())
        if len(pairs) < 2 * recipe.images:
            raise FusionError(f"images: {recipe.images} needs {2 * recipe.images} pairs, but there are {len(pairs)}")
        return FixedCrops(pairs[: recipe.images] + pairs[-recipe.images :], recipe.crops, recipe.crop, recipe.seed)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        is_night = (batch["example"] >= self.recipe.images).long()
        return {"cross_entropy": functional.cross_entropy(network(batch["visible"]), is_night)}

    def metadata(self) -> Metadata:
        own = {"task": "illumination", "sensors": ["visible"], "preprocessing": "unit_rgb", "labels": ["day", "night"]}
        return self.recipe.metadata(size_multiple=16).model_copy(update=own)

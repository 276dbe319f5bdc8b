"""Aligned pairs, which every fusion task trains on."""

from pydantic import Field

from fusion_core.models.metadata import Metadata
from fusion_core.sensors import SensorName
from fusion_training.data.layout import Example, list_complete, locate
from fusion_training.recipe import Recipe, Source


class PairRecipe(Recipe):
    sensors: tuple[SensorName, SensorName] = ("visible", "thermal")
    sources: list[Source] = Field(min_length=1)

    def metadata(self, size_multiple: int = 1) -> Metadata:
        return Metadata(
            task="fusion",
            sensors=list(self.sensors),
            preprocessing="unit_luminance",
            size_multiple=size_multiple,
            training_data=[source.description for source in self.sources],
        )


def list_pairs(recipe: PairRecipe) -> list[Example]:
    return [pair for source in recipe.sources for pair in list_complete(locate(source.path) / "train", recipe.sensors)]

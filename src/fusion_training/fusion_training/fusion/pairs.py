"""Aligned pairs, which every fusion task trains on."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from fusion_core.errors import FusionError
from fusion_core.models.metadata import Metadata
from fusion_core.sensors import PictureName
from fusion_core.settings import suggest
from fusion_core.sources.listing import visible_entries
from fusion_training.data.layout import Example, list_complete, locate
from fusion_training.recipe import Recipe, Source


class PairRecipe(Recipe):
    sensors: tuple[PictureName, PictureName] = ("visible", "thermal")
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
    pairs = []
    for source in recipe.sources:
        root = locate(source.path)
        if source.held_out:
            pairs += split_scenes(root, recipe.sensors, source.held_out)[0]
        else:
            pairs += list_complete(root / "train", recipe.sensors)
    return pairs


def split_scenes(root: Path, sensors: Sequence[str], names: Sequence[str]) -> tuple[list[Example], list[Example]]:
    """The frames of every recording in `root`: those not named, and those named."""
    scenes = [pair for folder in visible_entries(root) if folder.is_dir() for pair in list_complete(folder, sensors)]
    for name in set(names) - {scene.name for scene in scenes}:
        raise FusionError(f"{root} has no scene '{name}'; {suggest(name, [scene.name for scene in scenes])}")
    return [s for s in scenes if s.name not in names], [s for s in scenes if s.name in names]

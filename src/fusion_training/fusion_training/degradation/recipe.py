"""The settings of a degradation classifier's training run."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from fusion_core.stages.degradation import LABELS
from fusion_training.recipe import Chance, Recipe, Side, Source


class SceneSource(Source):
    """A set with a folder for each class holds real examples. Of one with a `visible` folder, the well-lit frames
    are clear scenes to degrade, and the dark ones are real low light."""

    weight: PositiveFloat = 1.0
    """Its share of each class that it has examples of, relative to the other sources."""


class DegradationRecipe(Recipe):
    task: Literal["degradation"]
    sources: list[SceneSource] = Field(min_length=1)
    architecture: Literal["mobilenet", "dense", "resnet18"] = "mobilenet"
    kernels: list[Literal[3, 5, 7]] = Field([3, 5, 7], min_length=1, max_length=3)
    """The dense network's modules. Name one or two for the paper's ablations."""
    growth: PositiveInt = 8
    """Channels that each of its bottlenecks adds."""
    pooled_side: PositiveInt = 4
    """The side of what its fully connected layers are given."""
    input_side: Side = 160
    """Of the square that the dense network and ResNet18 see."""
    real_share: dict[Literal[LABELS], Chance] = {"haze": 0.65, "rain_streaks": 0.55, "low_light": 0.45, "blur": 0.12}  # type: ignore[valid-type]
    """The rest of each class is synthesized."""
    images: tuple[PositiveInt, PositiveInt] | None = None
    """Fixed numbers of training and validation images a class; the best validation recall is then kept.
    Validation takes a fifth of the `train` files. Unset, every sample is new."""
    label_smoothing: Chance = 0.0
    temperature: PositiveFloat = 1.0
    """Divides the exported model's logits; `fusion-train score-degradation` suggests one."""

"""A recipe: everything that a training run depends on, as one YAML file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from fusion_core.settings import Settings

Chance = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=64, le=4096, multiple_of=32)]


class Source(Settings):
    """One data set of a recipe. Only its `train` split is trained on."""

    path: Path
    """Absolute, or relative to the working folder or to $FUSION_DATA."""
    credit: str = ""
    """Origin and terms, copied into the model's metadata."""

    held_out: list[str] = []
    """For a folder of recordings that has no splits: the names of the frames that are not trained on."""

    @property
    def description(self) -> str:
        return self.credit or self.path.name

    @property
    def is_checkable(self) -> bool:
        """Whether it is laid out as `fusion-train check` expects of the recipe's data."""
        return not self.held_out


class Schedule(Settings):
    steps: PositiveInt
    batch: PositiveInt
    """Samples a step, for each process."""
    rate: PositiveFloat
    optimizer: Literal["adam", "adamw", "muon", "sgd"] = "adamw"
    momentum: float = Field(0.9, ge=0, lt=1)
    """SGD's, or Adam's first."""
    weight_decay: float = Field(0.0, ge=0)
    decay: Literal["cosine", "constant"] = "cosine"
    warmup_steps: NonNegativeInt = 0
    average: float = Field(0.0, ge=0, lt=1)
    """Decay of the moving average of the weights, which is what gets exported; 0 exports the last weights."""
    mixed_precision: bool = True
    """On a GPU, and on a CPU that has bfloat16 instructions."""
    checkpoint_steps: PositiveInt = 200
    workers: NonNegativeInt | None = None
    """Processes that prepare samples. By default none on a CPU, and up to eight for each GPU."""


class Recipe(Settings):
    task: str
    seed: NonNegativeInt = 0
    start_from: str | None = None
    """A shipped model's name or the path of an exported model, whose weights training continues from."""
    schedule: Schedule

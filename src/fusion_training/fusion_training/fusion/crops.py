"""A fixed set of crops, gone through in a new order each epoch, as MLFFusion's recipe has it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fusion_core.errors import FusionError
from fusion_training.data.layout import Example
from fusion_training.data.samples import Samples, shuffled


class FixedCrops(Samples):
    """Each sample holds every sensor's planes in 0..1, colour as RGB, and the `example` that it was cut from."""

    def __init__(self, examples: Sequence[Example], count: int, side: int, seed: int) -> None:
        super().__init__(seed)
        self._examples, self._count, self._side = examples, count, side

    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(shuffled(self._seed, index, self._count))

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        number = int(rng.integers(len(self._examples)))
        pictures = self.pictures(self._examples[number])
        room = np.array(next(iter(pictures.values())).shape[:2]) - self._side
        if room.min() < 0:
            raise FusionError(f"{self._examples[number].name} is smaller than the {self._side}-pixel crop")
        top, left = rng.integers(0, room + 1)
        crops = {s: np.atleast_3d(p[top : top + self._side, left : left + self._side]) for s, p in pictures.items()}
        return {s: crop[..., ::-1].transpose(2, 0, 1) / np.float32(255) for s, crop in crops.items()} | {
            "example": number
        }

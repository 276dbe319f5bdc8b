"""Endless seeded samples: sample N is the same on every run, process and resume."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np
from torch.utils.data import Dataset, get_worker_info

from fusion_core.images.types import Array, Image
from fusion_training.data.layout import Example

CACHE_BYTES = 4 << 30


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> Array:
    return np.random.default_rng([seed, epoch, count]).permutation(count)


def shuffled(seed: int, index: int, count: int) -> int:
    """Which of `count` fixed samples comes at `index`, when each epoch has an order of its own."""
    epoch, position = divmod(index, count)
    return int(_order(seed, epoch, count)[position])


class Samples(Dataset[Any], ABC):
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._cache: dict[int, dict[str, Image]] = {}
        self._cached_bytes = 0

    def __getitem__(self, index: int) -> Any:
        return self.draw(np.random.default_rng([self._seed, index]))

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Any: ...

    def pictures(self, example: Example) -> dict[str, Image]:
        """Decoded once while the cache has room. Callers must not write to the arrays."""
        pictures = self._cache.get(id(example))
        if pictures is None:
            pictures = example.pictures()
            workers = info.num_workers if (info := get_worker_info()) else 1
            if self._cached_bytes < CACHE_BYTES // workers:
                self._cache[id(example)] = pictures
                self._cached_bytes += sum(picture.nbytes for picture in pictures.values())
        return dict(pictures)

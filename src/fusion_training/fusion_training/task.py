"""What the training loop and the exporter need to know of a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.data import default_collate

from fusion_core.models.metadata import Metadata
from fusion_training.data.samples import Samples
from fusion_training.recipe import Recipe
from fusion_training.weights import load_weights

R = TypeVar("R", bound=Recipe)


class Task(ABC, Generic[R]):
    recipe_type: ClassVar[type[Recipe]]

    def __init__(self, recipe: R) -> None:
        self.recipe = recipe

    @abstractmethod
    def network(self, pretrained: bool) -> nn.Module:
        """With `pretrained` false nothing is downloaded, because the caller has weights to load."""

    def start_from(self, network: nn.Module, model: Path) -> None:
        load_weights(network, model)

    @abstractmethod
    def samples(self) -> Samples: ...

    def collate(self, samples: Sequence[Any]) -> dict[str, Tensor]:
        batch: dict[str, Tensor] = default_collate(list(samples))
        return batch

    @abstractmethod
    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Named terms, already weighted. Their sum is minimized."""

    def learning(self, network: nn.Module, step: int) -> nn.Module:
        """The part of the network whose weights change at this step."""
        return network

    def validate(self, network: nn.Module, device: torch.device) -> float | None:
        """A task that gives a score here is scored at each checkpoint, and its best weights are exported."""
        return None

    @abstractmethod
    def metadata(self) -> Metadata: ...

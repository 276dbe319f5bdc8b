"""Training a detector with Ultralytics' loss."""

import re
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from accelerate.utils import extract_model_from_parallel
from torch import Tensor, nn
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.ops import xyxy2xywh

from fusion_core.images.types import Array
from fusion_core.models.metadata import Metadata
from fusion_core.models.model import Model
from fusion_core.sensors import SENSORS
from fusion_training.data.classes import class_index
from fusion_training.detection.network import STRIDES, FastDetector
from fusion_training.detection.recipe import DetectorRecipe
from fusion_training.detection.samples import DetectorSamples
from fusion_training.task import Task
from fusion_training.weights import load_weights

_GAINS = SimpleNamespace(box=5.0, cls=1.0, dfl=1.0)
_STEM = "backbone.0.0.weight"


def _channels(sensors: Sequence[str]) -> list[int]:
    return [SENSORS[sensor].channels for sensor in sensors]


class DetectorTask(Task[DetectorRecipe]):
    recipe_type = DetectorRecipe
    _criterion: v8DetectionLoss | None = None

    def network(self, pretrained: bool) -> nn.Module:
        return FastDetector(_channels(self.recipe.sensors), len(self.recipe.labels), pretrained)

    def start_from(self, network: nn.Module, model: Path) -> None:
        """Classes and sensors that the model knows by name keep their weights; new ones start afresh."""
        known, state = Model(model, "detector", "cpu").metadata, network.state_dict()
        by_class = tuple(name for name in state if re.fullmatch(r"head\.cv3\.\d\.1\.(weight|bias)", name))
        stored = load_weights(network, model, fresh=(_STEM, *by_class))
        for index, label in enumerate(self.recipe.labels):
            if (before := class_index(label, known.labels)) is not None:
                for name in by_class:
                    state[name][index] = stored[name][before]
        stems = dict(zip(known.sensors, stored[_STEM].split(_channels(known.sensors), 1), strict=True))
        for sensor, stem in zip(
            self.recipe.sensors, state[_STEM].split(_channels(self.recipe.sensors), 1), strict=True
        ):
            if sensor in stems:
                stem.copy_(stems[sensor])

    def samples(self) -> DetectorSamples:
        return DetectorSamples(self.recipe)

    def collate(self, samples: Sequence[tuple[Array, Array]]) -> dict[str, Tensor]:
        boxes = torch.from_numpy(np.concatenate([boxes for _, boxes in samples]))
        return {
            "planes": torch.from_numpy(np.stack([planes for planes, _ in samples])),
            "batch_idx": torch.arange(len(samples)).repeat_interleave(torch.tensor([len(b) for _, b in samples])),
            "cls": boxes[:, 0],
            "bboxes": xyxy2xywh(boxes[:, 1:]) / torch.tensor(self.recipe.crop * 2),
        }

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        if self._criterion is None:
            inner: Any = extract_model_from_parallel(network)
            as_ultralytics: Any = SimpleNamespace(parameters=inner.parameters, args=_GAINS, model=[inner.head])
            self._criterion = v8DetectionLoss(as_ultralytics)
        terms, _ = self._criterion(network(batch["planes"].contiguous(memory_format=torch.channels_last)), batch)
        return dict(zip(("box", "class", "distance"), terms / len(batch["planes"]), strict=True))

    def metadata(self) -> Metadata:
        return Metadata(
            task="detector",
            sensors=list(self.recipe.sensors),
            preprocessing="standardized",
            input_side=self.recipe.input_side,
            size_multiple=STRIDES[-1],
            labels=self.recipe.labels,
            min_score=self.recipe.min_score,
            training_data=[source.description for source in self.recipe.sources],
        )

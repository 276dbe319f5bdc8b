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
from fusion_core.models.catalogue import find_model
from fusion_core.models.metadata import Metadata
from fusion_core.models.model import Model
from fusion_core.sensors import SENSORS
from fusion_training.data.classes import class_index
from fusion_training.detection.head import STRIDES
from fusion_training.detection.network import FastDetector
from fusion_training.detection.recipe import DetectorRecipe
from fusion_training.detection.samples import DetectorSamples
from fusion_training.detection.yolov5 import Yolov5
from fusion_training.detection.yolov7 import Yolov7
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
        recipe, channels, classes = self.recipe, _channels(self.recipe.sensors), len(self.recipe.labels)
        if recipe.architecture == "yolov5":
            return Yolov5(sum(channels), classes, recipe.scale, recipe.attention)
        if recipe.architecture == "yolov7":
            return Yolov7(channels, classes, recipe.scale, recipe.early_fusion)
        return FastDetector(channels, classes, pretrained)

    def learning(self, network: nn.Module, step: int) -> nn.Module:
        return network.get_submodule("fusion") if step < self.recipe.fusion_warmup_steps else network

    def start_from(self, network: nn.Module, model: Path) -> None:
        """Classes and sensors that the model knows by name keep their weights; new ones start afresh."""
        if second := self.recipe.second_backbone_from:
            joining = tuple(name for name in network.state_dict() if name.startswith(("backbones.1.", "fusion.")))
            load_weights(network, model, fresh=joining)
            load_weights(network.get_submodule("backbones.1"), find_model("detector", second), prefix="backbones.0.")
            return
        known, state = Model(model, "detector", "cpu").metadata, network.state_dict()
        by_class = tuple(name for name in state if re.fullmatch(r"head\.cv3\.\d\.1\.(weight|bias)", name))
        by_class = by_class or tuple(name for name in state if re.fullmatch(r"head\.cv3\.\d\.2\.(weight|bias)", name))
        stored = load_weights(network, model, fresh=(_STEM, *by_class))
        for index, label in enumerate(self.recipe.labels):
            if (before := class_index(label, known.labels)) is not None:
                for name in by_class:
                    state[name][index] = stored[name][before]
        if _STEM not in state:
            return
        stems = dict(zip(known.sensors, stored[_STEM].split(_channels(known.sensors), 1), strict=True))
        if "visible" in stems:  # S0 is a grey visible picture, and DoLP starts as a faint second sensor
            stems = {"s0": stems["visible"].sum(1, keepdim=True), "dolp": stems.get("thermal", 0) * 0.1} | stems
        for sensor, stem in zip(
            self.recipe.sensors, state[_STEM].split(_channels(self.recipe.sensors), 1), strict=True
        ):
            if sensor in stems:
                stem[:] = stems[sensor]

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

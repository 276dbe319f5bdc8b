"""Training a degradation classifier."""

from functools import cached_property
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from fusion_core.models.metadata import Metadata
from fusion_core.models.views import OVERVIEW_SIZE
from fusion_core.stages.degradation import LABELS
from fusion_training.backbone import mobilenet
from fusion_training.data.samples import Samples
from fusion_training.degradation.dense_network import DenseClassifier
from fusion_training.degradation.recipe import DegradationRecipe
from fusion_training.degradation.samples import DegradationSamples, FixedSamples
from fusion_training.task import Task

_VALIDATION_EVERY = 5
_OVERVIEW_ROWS = OVERVIEW_SIZE[1] // 32


class _FastClassifier(nn.Module):
    """One pass of a pretrained backbone over the overview and the details, which are pooled apart."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        backbone = mobilenet(pretrained)
        self.features = nn.Sequential(backbone.conv_stem, backbone.bn1, backbone.blocks)
        self.classify = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * backbone.num_features, len(LABELS)))

    def forward(self, planes: Tensor) -> Tensor:
        maps = self.features(planes)
        return self.classify(torch.cat([part.mean((2, 3)) for part in maps.tensor_split([_OVERVIEW_ROWS], 2)], 1))


class Classifier(nn.Module):
    """RGB in 0..1 in. Logits out in training, and calibrated chances otherwise."""

    def __init__(self, body: nn.Module, temperature: float) -> None:
        super().__init__()
        self.body, self._temperature = body, temperature

    def forward(self, planes: Tensor) -> Tensor:
        logits = self.body((planes - 0.45) / 0.225)
        return logits if self.training else (logits / self._temperature).softmax(1)


class DegradationTask(Task[DegradationRecipe]):
    recipe_type = DegradationRecipe

    def network(self, pretrained: bool) -> nn.Module:
        recipe = self.recipe
        body: nn.Module
        if recipe.architecture == "mobilenet":
            body = _FastClassifier(pretrained)
        elif recipe.architecture == "dense":
            body = DenseClassifier(recipe.kernels, recipe.growth, recipe.input_side, recipe.pooled_side, len(LABELS))
        else:  # from scratch, like the dense network that it is compared with
            body = timm.create_model("resnet18", num_classes=len(LABELS))
        return Classifier(body, recipe.temperature)

    def samples(self) -> Samples:
        if self.recipe.images is None:
            return DegradationSamples(self.recipe, self.metadata())
        return self._fixed(self.recipe.images[0], held_out=False)

    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        planes, classes = batch
        logits = network(planes.contiguous(memory_format=torch.channels_last))
        return {"cross_entropy": functional.cross_entropy(logits, classes, label_smoothing=self.recipe.label_smoothing)}

    def validate(self, network: nn.Module, device: torch.device) -> float | None:
        """Mean recall, since the classes are equally large."""
        if self.recipe.images is None:
            return None
        batches = DataLoader(self._validation, 32, sampler=range(self.recipe.images[1] * len(LABELS)))
        right = [network(planes.to(device)).argmax(1).cpu() == classes for planes, classes in batches]
        return torch.cat(right).float().mean().item()

    @cached_property
    def _validation(self) -> Samples:
        assert self.recipe.images is not None
        return self._fixed(self.recipe.images[1], held_out=True)

    def _fixed(self, each: int, held_out: bool) -> Samples:
        return FixedSamples(
            self.recipe, self.metadata(), each * len(LABELS), lambda n: (n % _VALIDATION_EVERY == 1) == held_out
        )

    def metadata(self) -> Metadata:
        is_fast = self.recipe.architecture == "mobilenet"
        return Metadata(
            task="degradation",
            sensors=["visible"],
            preprocessing="overview_and_details" if is_fast else "overview",
            input_side=None if is_fast else self.recipe.input_side,
            labels=list(LABELS),
            training_data=[source.description for source in self.recipe.sources],
        )

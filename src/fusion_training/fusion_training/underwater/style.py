"""Johnson et al.'s fast style transfer, with real sonar background as the style."""

from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np
import timm
import torch
from numpy.random import Generator
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Image
from fusion_core.models.metadata import Metadata
from fusion_training.data.layout import Example, list_examples, list_labelled, locate
from fusion_training.data.samples import Samples
from fusion_training.recipe import Recipe, Side, Source
from fusion_training.task import Task
from fusion_training.underwater.synthesis import sonar_tones, style_input

_FEATURES = "resnet18.a1_in1k"
_PATCH_PX, _PATCHES, _MOST_CLASSES = 64, 128, 256


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class StyleNetwork(nn.Module):
    """Tones and a plane of noise in, a sonar picture out. The noise lets it draw speckle on smooth water."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _conv(2, 16)
        self.down = nn.Sequential(_conv(16, 32, 2), _conv(32, 48, 2))
        self.blocks = nn.ModuleList(nn.Sequential(_conv(48, 48), _conv(48, 48)) for _ in range(3))
        self.up = nn.Sequential(nn.Upsample(scale_factor=2), _conv(48, 16), nn.Upsample(scale_factor=2))
        self.out = nn.Sequential(_conv(16, 16), nn.Conv2d(16, 1, 3, padding=1), nn.Sigmoid())

    def forward(self, planes: Tensor) -> Tensor:
        maps = self.down(fine := self.fine(planes))
        for block in self.blocks:
            maps = maps + block(maps)
        return self.out(fine + self.up(maps))


class StyleRecipe(Recipe):
    task: Literal["style"]
    sources: list[Source] = Field(min_length=2, max_length=2)
    """The optical set, then the sonar set."""
    crop: Side = 128
    style_weight: PositiveFloat = 1.0


class _Contents(Samples):
    def __init__(self, recipe: StyleRecipe) -> None:
        super().__init__(recipe.seed)
        self._side, self._examples = recipe.crop, list_examples(locate(recipe.sources[0].path) / "train", ["optical"])

    def draw(self, rng: Generator) -> Array:
        tones = sonar_tones(self.pictures(self._examples[rng.integers(len(self._examples))])["optical"])
        centre = rng.uniform(0, 1, 2) * (np.array(tones.shape[::-1]) - self._side) + self._side / 2
        return style_input(rng, cv2.getRectSubPix(tones, (self._side,) * 2, centre.round().tolist()))


def background_patches(rng: Generator, examples: list[Example], boxes: list[Array]) -> list[Image]:
    """Squares that lie inside the fan and clear of every labelled object."""
    patches = []
    for index in rng.integers(len(examples), size=40 * _PATCHES):
        picture = examples[index].pictures()["sonar"]
        size = np.array(picture.shape[::-1])
        left, top = corner = rng.integers(0, np.maximum(size - _PATCH_PX, 1))
        patch = picture[top : top + _PATCH_PX, left : left + _PATCH_PX]
        touches = (boxes[index][:, 1:3] * size < corner + _PATCH_PX) & (boxes[index][:, 3:] * size > corner)
        if patch.size == _PATCH_PX**2 and cv2.blur(patch, (5, 5)).min() > 8 and not touches.all(1).any():
            patches.append(patch)
        if len(patches) == _PATCHES:
            break
    return patches


def _gram(maps: Tensor) -> Tensor:
    flat = maps.float().flatten(2)
    return (flat @ flat.mT).mean(0) / flat.shape[2]


class StyleTask(Task[StyleRecipe]):
    recipe_type = StyleRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return StyleNetwork()

    def samples(self) -> Samples:
        return _Contents(self.recipe)

    @cached_property
    def _judge(self) -> Any:
        return (
            timm.create_model(_FEATURES, True, features_only=True, out_indices=(0, 1, 2)).eval().requires_grad_(False)
        )

    def _features(self, grey: Tensor) -> list[Tensor]:
        return list(self._judge.to(grey.device)(((grey - 0.45) / 0.225).expand(-1, 3, -1, -1)))

    @cached_property
    def _style(self) -> tuple[list[Tensor], Tensor]:
        """The Gram matrices of real background, and its mean level."""
        split = locate(self.recipe.sources[1].path) / "train"
        examples = list_labelled(split, ["sonar"], list(map(str, range(_MOST_CLASSES))))
        patches = background_patches(np.random.default_rng(self.recipe.seed), examples, [e.boxes for e in examples])  # type: ignore[misc]
        if not patches:
            raise FusionError(f"{split} has no {_PATCH_PX}-pixel square of sonar background")
        grey = torch.from_numpy(np.stack(patches))[:, None] / 255
        return [_gram(maps) for maps in self._features(grey)], grey.mean()

    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        styled, tones, (grams, level) = network(batch), batch[:, :1], self._style
        made, content = self._features(styled), self._features(tones)[-1]
        style = sum(
            (_gram(maps) - gram.to(maps)).square().sum() / gram.square().sum().item()
            for maps, gram in zip(made, grams, strict=True)
        )
        coarse, wanted = (functional.avg_pool2d(picture, 4) for picture in (styled, tones))
        return {
            "style": self.recipe.style_weight * torch.as_tensor(style) * 10,
            "content": functional.mse_loss(made[-1], content) / content.var(),
            "tones": 30 * functional.mse_loss(coarse, level.item() + 0.6 * (wanted - tones.mean())),
        }

    def metadata(self) -> Metadata:
        credits = [source.description for source in self.recipe.sources]
        return Metadata(
            task="style",
            sensors=["optical", "sonar"],
            preprocessing="unit_luminance",
            size_multiple=4,
            training_data=credits,
        )

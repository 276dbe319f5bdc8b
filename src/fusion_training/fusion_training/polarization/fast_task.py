"""Training the fast fusion network on S0 and DoLP."""

from typing import Literal

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional

from fusion_core.images.types import Array
from fusion_core.models.metadata import Metadata
from fusion_core.settings import Settings
from fusion_training.data import cameras
from fusion_training.data.samples import Samples
from fusion_training.fusion import quality_losses, structure_losses
from fusion_training.fusion.fast_network import SIZE_MULTIPLE, FastFusion
from fusion_training.fusion.pairs import PairRecipe, list_pairs
from fusion_training.recipe import Chance, Side
from fusion_training.task import Task


class LossWeights(Settings):
    qabf: NonNegativeFloat = 1.0
    ssim: NonNegativeFloat = 1.0
    level: NonNegativeFloat = 1.5
    halo: NonNegativeFloat = 2.0


class FastPolarizationRecipe(PairRecipe):
    task: Literal["fast_polarization"]
    crop: tuple[Side, Side] = (192, 192)
    noisy: Chance = 0.3
    """The share of crops whose DoLP gets the speckle of a dim scene. They are judged against the clean one."""
    loss: LossWeights = LossWeights()


class _Samples(Samples):
    def __init__(self, recipe: FastPolarizationRecipe) -> None:
        super().__init__(recipe.seed)
        self._recipe, self._pairs = recipe, list_pairs(recipe)

    def draw(self, rng: Generator) -> dict[str, Array]:
        pictures = self.pictures(self._pairs[rng.integers(len(self._pairs))])
        size, crop = np.array(pictures["s0"].shape[::-1]), np.array(self._recipe.crop)
        extent = (crop * min(rng.choice([1, 1, 2]), (size / crop).min())).astype(int)
        left, top = rng.integers(0, size - extent + 1)
        pair = cv2.merge([pictures[name][top : top + extent[1], left : left + extent[0]] for name in ("s0", "dolp")])
        s0, dolp = cv2.split(cv2.flip(cv2.resize(pair, self._recipe.crop), int(rng.integers(-1, 2))))
        s0 = cv2.LUT(s0, cameras.exposure(rng, cameras.log_uniform(rng, 0.5, 1.5), cameras.log_uniform(rng, 0.7, 1.2)))
        clean = np.stack([s0, dolp * cameras.log_uniform(rng, 0.6, 1.6)]).clip(0, 255).astype(np.float32) / 255
        given = clean.copy()
        if rng.random() < self._recipe.noisy:
            spread = rng.uniform(0.003, 0.012) / (clean[0] + 0.04)
            given[1] = (clean[1] + spread * rng.standard_normal(spread.shape, np.float32)).clip(0, 1)
        return {"given": given, "clean": clean}


class FastPolarizationTask(Task[FastPolarizationRecipe]):
    recipe_type = FastPolarizationRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return FastFusion()

    def samples(self) -> Samples:
        return _Samples(self.recipe)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        pair, weights = batch["clean"], self.recipe.loss
        unclipped = network(batch["given"])
        fused = torch.clamp(unclipped, 0, 1)
        coarse, sources = (functional.avg_pool2d(images, 8) for images in (fused, pair))
        # No darker than most of S0, so that the scene stays readable, and lifted where the light is polarized.
        least = torch.maximum(0.8 * sources[:, :1], sources.mean(1, keepdim=True))
        return {
            "qabf": weights.qabf * (1 - quality_losses.edge_transfer(fused, pair).mean()),
            "ssim": weights.ssim * (1 - structure_losses.similarities(fused, pair, 7, 3)[0].mean()),
            "level": weights.level * ((least - coarse).relu() + (coarse - sources.sum(1, keepdim=True)).relu()).mean(),
            "halo": weights.halo * quality_losses.invented_shading(fused, pair),
            "clipping": 4 * (unclipped - fused).abs().mean(),
        }

    def metadata(self) -> Metadata:
        return self.recipe.metadata(size_multiple=SIZE_MULTIPLE)

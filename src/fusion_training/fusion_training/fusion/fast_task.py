"""Training the fast fusion network on aligned pairs, as many cameras would have recorded them."""

from typing import Literal

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image
from fusion_core.models.metadata import Metadata
from fusion_core.settings import Settings
from fusion_training.data import cameras
from fusion_training.data.samples import Samples
from fusion_training.fusion import quality_losses
from fusion_training.fusion.fast_network import SIZE_MULTIPLE, FastFusion
from fusion_training.fusion.pairs import PairRecipe, list_pairs
from fusion_training.recipe import Chance, Side
from fusion_training.task import Task

_ENOUGH_SCD = 1.8
"""Past this, more of it only pulls the picture towards the plain sum of its sources."""


class LossWeights(Settings):
    qabf: NonNegativeFloat = 1.0
    vif: NonNegativeFloat = 0.03
    scd: NonNegativeFloat = 0.15
    darkening: NonNegativeFloat = 2.0
    washing_out: NonNegativeFloat = 2.0
    glare: NonNegativeFloat = 0.25
    halo: NonNegativeFloat = 2.0


class FastFusionRecipe(PairRecipe):
    task: Literal["fast_fusion"]
    crop: tuple[Side, Side] = (256, 192)
    other_cameras: Chance = 0.25
    """The share of crops with a blown-out or hazy visible picture and a thermal camera's own gain."""
    glare: Chance = 0.15
    """The share with a headlight over something warm."""
    loss: LossWeights = LossWeights()


class FastFusionSamples(Samples):
    def __init__(self, recipe: FastFusionRecipe) -> None:
        super().__init__(recipe.seed)
        self._recipe, self._pairs = recipe, list_pairs(recipe)

    def draw(self, rng: Generator) -> dict[str, Array]:
        pictures = self.pictures(self._pairs[rng.integers(len(self._pairs))])
        pair = cv2.merge([luminance(pictures[sensor]) for sensor in self._recipe.sensors])
        size, crop = np.array(pair.shape[1::-1]), np.array(self._recipe.crop)
        as_recorded = rng.random() >= self._recipe.other_cameras
        widest = (size / crop).min()
        reach = 1.0 if rng.random() < (0.6 if as_recorded else 0.15) else cameras.log_uniform(rng, 1, max(widest, 1))
        extent = (crop * min(reach, widest)).astype(int)
        left, top = rng.integers(0, size - extent + 1)
        pair = cv2.resize(pair[top : top + extent[1], left : left + extent[0]], self._recipe.crop)
        visible, thermal = cv2.split(np.ascontiguousarray(pair[:, :: rng.choice([-1, 1])]))
        if not as_recorded:
            visible, thermal = _vary_visible(rng, visible), _vary_thermal(rng, thermal)
        if rng.random() < self._recipe.glare:
            visible = _add_glare(rng, visible, thermal)
            if rng.random() < 0.5:  # a thermal camera with no gain of its own
                contrast = cameras.log_uniform(rng, 6, 25) / max(float(thermal.std()), 6)
                thermal = cv2.convertScaleAbs(thermal, None, contrast, rng.uniform(70, 130) - contrast * thermal.mean())
        return {"pair": np.stack([visible, thermal]).astype(np.float32) / 255}


def _vary_visible(rng: Generator, visible: Image) -> Image:
    if rng.random() < 0.8:  # exposed for the shadows, so that skies and lamps burn out
        gamma = rng.uniform(0.45, 1.0)
        gain = rng.uniform(0.35, 0.85) / max(float(np.median(visible[::4, ::4])) / 255, 0.04) ** gamma
        visible = cv2.LUT(visible, cameras.exposure(rng, gain, gamma))
    if rng.random() < 0.4:  # haze, or glare around what is bright
        veil = cv2.resize(cv2.GaussianBlur(visible[::8, ::8], (0, 0), rng.uniform(1, 4)), visible.shape[::-1])
        share = rng.uniform(0.1, 0.6)
        visible = cv2.addWeighted(visible, 1 - share, veil, share * rng.uniform(0.5, 1), share * rng.uniform(0, 160))
    return cv2.GaussianBlur(visible, (0, 0), rng.uniform(0.3, 1.6))


def _add_glare(rng: Generator, visible: Image, thermal: Image) -> Image:
    warmth = thermal[::8, ::8] * rng.uniform(0.6, 1, thermal[::8, ::8].shape)
    row, column = np.multiply(np.unravel_index(warmth.argmax(), warmth.shape), 8) + rng.normal(0, 10, 2)
    rows, columns = np.ogrid[: visible.shape[0], : visible.shape[1]]
    distance = np.hypot(rows - row, (columns - column) * rng.uniform(0.6, 1)) / rng.uniform(20, 80)
    return np.asarray((visible + 255 / np.maximum(distance, 1) ** rng.uniform(1.5, 3)).clip(0, 255), np.uint8)


def _vary_thermal(rng: Generator, thermal: Image) -> Image:
    """Smoothed before the gain, which would otherwise turn the steps of a dark 8-bit recording into texture."""
    table = cameras.automatic_gain(rng, thermal).astype(np.float32)
    smooth = cv2.GaussianBlur(thermal.astype(np.float32), (0, 0), rng.uniform(0.4, 1.0))
    gained: Image = np.interp(smooth, np.arange(256), table).astype(np.float32)
    sharpening = rng.uniform(0, 1.2)
    gained = cv2.addWeighted(gained, 1 + sharpening, cv2.GaussianBlur(gained, (0, 0), 2), -sharpening, 0)
    return np.asarray(gained.clip(0, 255).round(), np.uint8)


class FastFusionTask(Task[FastFusionRecipe]):
    recipe_type = FastFusionRecipe

    def network(self, pretrained: bool) -> nn.Module:
        return FastFusion()

    def samples(self) -> Samples:
        return FastFusionSamples(self.recipe)

    def losses(self, network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        pair, weights = batch["pair"], self.recipe.loss
        unclipped = network(pair)
        fused = torch.clamp(unclipped, 0, 1)
        return {
            "qabf": weights.qabf * (1 - quality_losses.edge_transfer(fused, pair).mean()),
            "vif": weights.vif * (2 - quality_losses.information_fidelity(fused, pair).mean()),
            "scd": weights.scd * (_ENOUGH_SCD - quality_losses.difference_correlation(fused, pair)).relu().mean(),
            "darkening": weights.darkening * quality_losses.darkening(fused, pair),
            "washing_out": weights.washing_out * quality_losses.washing_out(fused, pair),
            "glare": weights.glare * quality_losses.lost_in_glare(fused, pair),
            "halo": weights.halo * quality_losses.invented_shading(fused, pair),
            "clipping": 4 * (unclipped - fused).abs().mean(),
        }

    def metadata(self) -> Metadata:
        return self.recipe.metadata(size_multiple=SIZE_MULTIPLE)

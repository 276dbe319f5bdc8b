"""Real and synthetic examples of each class, as many cameras would have recorded them."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.errors import FusionError
from fusion_core.images.levels import luminance
from fusion_core.images.resizing import resize, scaled_size
from fusion_core.images.types import Image, size_of
from fusion_core.models.metadata import Metadata
from fusion_core.models.views import view, view_planes
from fusion_core.sources.listing import find_subfolder, index_files
from fusion_core.stages.degradation import LABELS
from fusion_training.data import cameras
from fusion_training.data.layout import Example, locate
from fusion_training.data.samples import Samples, shuffled
from fusion_training.degradation.recipe import DegradationRecipe
from fusion_training.degradation.synthesis import EFFECTS, at_high_gain, under_open_sky

DARK_LEVEL, LIT_LEVEL = 35, 60
"""Mean grey levels of frames that carry no class. Those between are neither plainly dark nor plainly lit."""
_NIGHT_SHARE = 0.16
"""Of the clear scenes: nights that the camera has exposed well, which are neither dark nor hazy."""
_SKY_SHARE = 0.12
_FULL_POOL = 15
"""A source with fewer examples of a class counts for less."""


def real_examples(split: Path) -> dict[str, list[Example]]:
    """By class, from folders named as the classes and from the light in a `visible` folder."""
    found = defaultdict(list)
    for name in (*LABELS, "visible"):
        for path in index_files(folder).values() if (folder := find_subfolder(split, name)) else ():
            example, label = Example(path.stem, {"visible": path}), name
            if name == "visible":
                level = luminance(example.pictures()["visible"]).mean()
                label = "low_light" if level < DARK_LEVEL else "clear" if level >= LIT_LEVEL else ""
            if label:
                found[label].append(example)
    if not found:
        raise FusionError(f"{split} has no images in a subfolder called visible, {', '.join(LABELS)}")
    return dict(found)


class DegradationSamples(Samples):
    """Sample N has class N modulo six. `chosen` says which of each folder's files, by number, may be used."""

    def __init__(
        self, recipe: DegradationRecipe, metadata: Metadata, chosen: Callable[[int], bool] = lambda _: True
    ) -> None:
        super().__init__(recipe.seed)
        self._recipe, self._metadata = recipe, metadata
        self._pools: dict[str, list[tuple[float, list[Example]]]] = defaultdict(list)
        for source in recipe.sources:
            for label, examples in real_examples(locate(source.path) / "train").items():
                if kept := [example for number, example in enumerate(examples) if chosen(number)]:
                    self._pools[label].append((source.weight * min(1, len(kept) / _FULL_POOL), kept))
                    if label == "low_light" and kept[0].files["visible"].parent.name.casefold() == "visible":
                        self._pools["night"].append(self._pools[label][-1])
        if not self._pools["clear"]:
            raise FusionError("the sources have too few clear scenes; add a `clear` or a well-lit `visible` folder")

    def __getitem__(self, index: int) -> Any:
        return view_planes(self.shown(index)), index % len(LABELS)

    def shown(self, index: int) -> Image:
        return self.draw(np.random.default_rng([self._seed, index]), LABELS[index % len(LABELS)])

    def draw(self, rng: Generator, label: str = "clear") -> Image:
        is_real = bool(self._pools[label]) and rng.random() < self._recipe.real_share.get(label, 0)
        at_night = not is_real and label != "low_light" and bool(self._pools["night"]) and rng.random() < _NIGHT_SHARE
        weights, pools = zip(*self._pools[label if is_real else "night" if at_night else "clear"], strict=True)
        pool = pools[rng.choice(len(pools), p=np.divide(weights, sum(weights)))]
        picture = _crop(rng, self.pictures(pool[rng.integers(len(pool))])["visible"], is_real and label == "low_light")
        if at_night:
            picture = at_high_gain(rng, picture)
        if not is_real:
            picture = resize(picture, scaled_size(picture, rng.choice([480, 640, 1280], p=[0.3, 0.62, 0.08])))
            if label != "low_light" and not at_night and rng.random() < _SKY_SHARE:
                picture = under_open_sky(rng, picture)
            picture = EFFECTS[label](rng, picture, rng.random())
        return _vary_tones(rng, view(_vary_recording(rng, picture), self._metadata), label)


class FixedSamples(DegradationSamples):
    """The same `count` samples in a new order each epoch, flipped anew, as the published recipe has it."""

    def __init__(self, recipe: DegradationRecipe, metadata: Metadata, count: int, chosen: Callable[[int], bool]):
        super().__init__(recipe, metadata, chosen)
        self._count, self._made = count, lru_cache(count)(self.shown)

    def __getitem__(self, index: int) -> Any:
        number, flips = (
            shuffled(self._seed, index, self._count),
            np.random.default_rng([self._seed, index, 1]).random(2),
        )
        rows, columns = np.where(flips < 0.5, -1, 1)
        return view_planes(np.ascontiguousarray(self._made(number)[::rows, ::columns])), number % len(LABELS)


def _crop(rng: Generator, picture: Image, keep_most: bool) -> Image:
    size = np.array(size_of(picture))
    extent = np.maximum(size * rng.uniform(0.85 if keep_most else 0.65, 1, 2), 1).astype(int)
    extent = np.minimum(extent, 2 * extent.min())
    left, top = rng.integers(0, size - extent + 1)
    part = picture[top : top + extent[1], left : left + extent[0]]
    return cv2.flip(part, 1) if rng.random() < 0.5 else part


def _vary_recording(rng: Generator, picture: Image) -> Image:
    """Resolution, sharpening and JPEG quality, none of which may change the answer."""
    if rng.random() < 0.3:
        picture = cv2.resize(picture, scaled_size(picture, rng.uniform(300, 480)), interpolation=cv2.INTER_AREA)
    elif rng.random() < 0.15:
        picture = cv2.addWeighted(picture, 1.7, cv2.blur(picture, (3, 3)), -0.7, 0)
    if rng.random() < 0.5:
        picture = cameras.recompress(picture, int(rng.integers(20, 96)))
    if rng.random() < 0.3:
        picture = cv2.resize(picture, scaled_size(picture, rng.uniform(640, 1280)))
    return picture


def _vary_tones(rng: Generator, shown: Image, label: str) -> Image:
    """Cameras with a flat tone curve lift their blacks evenly, which haze does not."""
    gain, gamma = cameras.log_uniform(rng, 0.85, 1.2), cameras.log_uniform(rng, 0.8, 1.15)
    if label != "low_light" and rng.random() < 0.25:
        gain, gamma = rng.uniform(0.9, 1.25), rng.uniform(0.45, 0.9)
        black = rng.uniform(0, 0.12 if label == "haze" else 0.33)
        shown = cv2.convertScaleAbs(cv2.LUT(shown, cameras.exposure(rng, gain, gamma)), None, 1 - black, 255 * black)
    else:
        if label in ("clear", "blur", "raindrops") and rng.random() < 0.15:  # dim, but not dark
            gain, gamma = min(1, rng.uniform(52 - 10 * (label == "blur"), 75) / max(float(shown.mean()), 1)), 1
        shown = cv2.LUT(shown, cameras.exposure(rng, gain, gamma, 3 if rng.random() < 0.3 else 1))
    grey, saturation = cv2.cvtColor(luminance(shown), cv2.COLOR_GRAY2BGR), rng.uniform(0.4, 1.3) * (rng.random() > 0.07)
    return cv2.addWeighted(shown, saturation, grey, 1 - saturation, 0)

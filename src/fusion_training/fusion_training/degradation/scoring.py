"""Scoring a degradation classifier through the stage that a rig runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fusion_core.images.levels import luminance
from fusion_core.images.resizing import scaled_size
from fusion_core.images.types import Array, Image
from fusion_core.stages.degradation import LABELS
from fusion_training.data.cameras import recompress
from fusion_training.data.layout import Example
from fusion_training.degradation.synthesis import EFFECTS

LEAST_FOR_A_RATE = 10
Labelled = tuple[str, Image]


def _at(long_side: int) -> Callable[[Image], Image]:
    def change(picture: Image) -> Image:
        method = cv2.INTER_AREA if long_side < max(picture.shape) else cv2.INTER_CUBIC
        return cv2.resize(picture, scaled_size(picture, long_side), interpolation=method)

    return change


RECORDINGS: dict[str, Callable[[Image], Image]] = {
    **{f"{side} px": _at(side) for side in (320, 1280, 1920, 3840)},
    **{f"JPEG {quality}": lambda picture, q=quality: recompress(picture, q) for quality in (25, 60)},  # type: ignore[misc]
}
"""Ways to record the same scene, none of which should change the answer."""


def pictures_of(examples: dict[str, list[Example]]) -> Iterator[Labelled]:
    return ((label, example.pictures()["visible"]) for label, some in examples.items() for example in some)


def synthesized(scenes: Sequence[Example], long_side: int, seed: int = 0) -> Iterator[Labelled]:
    """Every class on each scene, with strengths spread evenly over the scenes."""
    for number, scene in enumerate(scenes):
        rng, picture = np.random.default_rng([seed, number]), _at(long_side)(scene.pictures()["visible"])
        for label, effect in EFFECTS.items():
            yield label, effect(rng, picture, (number + 0.5) / len(scenes))


def is_well_exposed(picture: Image) -> bool:
    grey = luminance(picture)
    return bool(70 <= grey.mean() <= 170 and (grey >= 250).mean() < 0.05 and grey.std() >= 35)


def by_brightness(picture: Image) -> Array:
    """The trivial baseline: dark is low light, flat is haze, and all else is clear."""
    grey = luminance(picture)
    label = "low_light" if grey.mean() < 55 else "haze" if grey.std() < 50 else "clear"
    return np.eye(len(LABELS))[LABELS.index(label)]


@dataclass(frozen=True)
class Outcomes:
    truth: Array
    scores: Array

    @classmethod
    def of(cls, classify: Callable[[Image], Array], labelled: Iterable[Labelled]) -> "Outcomes":
        truth, scores = zip(*((LABELS.index(label), classify(picture)) for label, picture in labelled), strict=True)
        return cls(np.array(truth), np.stack(scores))

    @property
    def answers(self) -> Array:
        return self.scores.argmax(1)

    def confusion(self) -> dict[str, dict[str, Any]]:
        """A row for each true class. One with too few images has its count and no rates."""
        rows = {}
        for index in np.unique(self.truth):
            counts = np.bincount(self.answers[self.truth == index], minlength=len(LABELS))
            rows[LABELS[index]] = dict(zip(LABELS, counts.tolist(), strict=True)) | {"images": int(counts.sum())}
            if counts.sum() >= LEAST_FOR_A_RATE:
                called = max(int((self.answers == index).sum()), 1)
                rows[LABELS[index]] |= {"recall": counts[index] / counts.sum(), "precision": counts[index] / called}
        return rows

    def summary(self) -> dict[str, Any]:
        rated = [row for row in self.confusion().values() if "recall" in row]
        means = {key: float(np.mean([row[key] for row in rated])) for key in ("recall", "precision") if rated}
        return {"images": len(self.truth), "right": int((self.answers == self.truth).sum())} | means

    def calibration(self) -> dict[str, float]:
        """Expected calibration error over ten bins, and the factor on the temperature that fits best."""
        confidence, right = self.scores.max(1), self.answers == self.truth
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
        factors = np.geomspace(0.4, 2.5, 41)
        tempered = self.scores.clip(1e-9) ** (1 / factors[:, None, None])
        fit = np.log(tempered[:, np.arange(len(right)), self.truth] / tempered.sum(2)).mean(1)
        return {"calibration_error": np.abs(gaps).sum() / len(right), "temperature_factor": factors[fit.argmax()]}

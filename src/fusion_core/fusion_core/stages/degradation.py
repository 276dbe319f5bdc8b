"""What is wrong with the main camera's picture, if anything."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from fusion_core.frames import FrameSet, seconds_between
from fusion_core.images.types import Array, Image
from fusion_core.models.model import Model
from fusion_core.models.views import view, view_planes, view_size
from fusion_core.stages.stage import Stage, StageSettings

LABELS = ("clear", "haze", "rain_streaks", "raindrops", "low_light", "blur")
_SMOOTHING_S = 1.0
_LARGEST_STEP = 0.5
"""Of the smoothed scores towards one frame's. With the lead below, no single frame overturns a confident label."""
_LEAD = 0.25
"""By how much another class must lead before the label changes."""


class DegradationSettings(StageSettings):
    period_s: float = Field(0.5, ge=0, le=60)
    """The model looks at one frame in this time, and its answer stands for the frames between."""


@dataclass(frozen=True)
class Degradation:
    label: str
    scores: dict[str, float]
    """The chance of each class. In a sequence they are smoothed, and the label may lag behind the highest."""

    def record(self) -> dict[str, Any]:
        return {"label": self.label, "scores": {label: round(score, 4) for label, score in self.scores.items()}}


class Steadier:
    """Smoothing and hysteresis, over one sequence."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels, self._held = labels, 0
        self._scores: Array | None = None

    def __call__(self, scores: Array, elapsed_s: float) -> Degradation:
        if self._scores is None:
            self._scores, self._held = scores, int(scores.argmax())
        share = min(1 - math.exp(-elapsed_s / _SMOOTHING_S), _LARGEST_STEP)
        smoothed = self._scores = self._scores + share * (scores - self._scores)
        if smoothed.max() > smoothed[self._held] + _LEAD:
            self._held = int(smoothed.argmax())
        return Degradation(self._labels[self._held], dict(zip(self._labels, smoothed.tolist(), strict=True)))


class DegradationStage(Stage[Degradation | None]):
    """Gives None while the camera that it judges is absent."""

    def __init__(self, model: Model, sensors: Sequence[str], settings: DegradationSettings) -> None:
        super().__init__(model)
        self._check_sensors(sensors)
        self._refuse_unless(view_size(model.metadata) is not None, "a classifier's preprocessing")
        labels = model.metadata.labels
        self._refuse_unless(self.scores(np.zeros((8, 8, 3), np.uint8)).shape == (len(labels),), "a score a label")
        self._period_s = settings.period_s
        self._lock = threading.Lock()  # the degradation and detector nodes both ask
        self._steadier = Steadier(labels)
        self._sequence: int | None = None
        self._latest: Degradation | None = None
        self._newest_ns, self._elapsed_s = 0, 0.0

    def scores(self, picture: Image) -> Array:
        """Of one BGR picture by itself, in the order of the model's labels."""
        return self.model(view_planes(view(picture, self.model.metadata)))

    def _process(self, frames: FrameSet) -> Degradation | None:
        sensor = self.model.metadata.sensors[0]
        if sensor not in frames.frames:
            return None
        stamp_ns = frames.frames[sensor].stamp_ns
        with self._lock:
            if frames.sequence != self._sequence:
                self._sequence, self._newest_ns, self._latest = frames.sequence, stamp_ns, None
                self._steadier = Steadier(self.model.metadata.labels)
            self._elapsed_s += seconds_between(self._newest_ns, stamp_ns)
            self._newest_ns = max(self._newest_ns, stamp_ns)
            if self._latest is None or self._elapsed_s >= self._period_s - 1e-3:
                self._latest = self._steadier(self.scores(frames.picture(sensor)), self._elapsed_s)
                self._elapsed_s = 0.0
            return self._latest

"""A rig's stages, built from its settings. Offline runs, the benchmark and the nodes all go through here."""

import itertools
import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from fusion_core.annotation import annotate
from fusion_core.detections import Detections
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Image
from fusion_core.models.model import Model
from fusion_core.preparation import make_preparer
from fusion_core.rig_settings import RigSettings
from fusion_core.sonar.joining import JoinedDetections
from fusion_core.stages.building import build_stage, open_models
from fusion_core.stages.degradation import Degradation
from fusion_core.stages.side_by_side import Placement
from fusion_core.stages.stage import Stage
from fusion_core.tracking import Tracker


@dataclass(frozen=True)
class Result:
    frames: FrameSet
    fused: Image
    placement: Placement
    detections: Detections | JoinedDetections
    degradation: Degradation | None = None

    def annotated(self) -> Image:
        sensors = list(self.frames.frames)
        caption = f"{sensors[0]} only" if sensors != ["mosaic"] and len(sensors) == 1 else " + ".join(sensors)
        if degradation := self.degradation:
            caption += f" | {degradation.label} {degradation.scores[degradation.label]:.2f}"
        return annotate(self.fused, self.detections.records(), self.detections.labels, self.placement, caption)

    def record(self) -> dict[str, Any]:
        """One line of results.jsonl."""
        record = {
            "name": self.frames.name,
            "sensors": list(self.frames.frames),
            "detections": self.detections.records(),
        }
        known = {
            "degradation": self.degradation and self.degradation.record(),
            "note": self.frames.note or getattr(self.detections, "note", ""),
        }
        return record | {key: value for key, value in known.items() if value}


class Stages:
    """The current stage for each name. Replacing one is atomic, and a failure leaves the old one in place."""

    def __init__(self, settings: RigSettings, first_track: int = 1) -> None:
        self._settings, self._names = settings, settings.stages
        self._stages: dict[str, Stage[Any]] = {}
        self._models: dict[str, Any] = {}
        numbers = itertools.count(first_track)
        self._trackers: dict[str, Tracker] = defaultdict(lambda: Tracker(numbers))
        self._lock = threading.RLock()

    def __getitem__(self, name: str) -> Stage[Any]:
        if name not in self._stages:
            with self._lock:
                if name not in self._stages:
                    self.load(name, self._settings)
        return self._stages[name]

    def load(self, name: str, settings: RigSettings, keep_model: bool = False) -> Stage[Any]:
        with self._lock:
            models = self._models[name] if keep_model else open_models(name, settings)
            self._stages[name] = build_stage(name, settings, models, self.fuse, self._trackers)
            self._models[name] = models
            return self._stages[name]

    def fuse(self, frames: FrameSet) -> Image:
        fused: Image = self["fusion"](frames)
        return fused

    def result(self, frames: FrameSet) -> Result:
        fusion: Any = self["fusion"]
        degradation = self["degradation"](frames) if "degradation" in self._names else None
        return Result(frames, fusion(frames), fusion.placement(frames), self["detector"](frames), degradation)


class Rig:
    """A whole rig in the calling thread: arrays in, results out."""

    def __init__(self, settings: RigSettings, first_track: int = 1) -> None:
        self.settings = settings
        self.preparer = make_preparer(settings)
        self.stages = Stages(settings, first_track)
        for name in settings.stages:
            self.stages.load(name, settings)

    @property
    def models(self) -> list[Model]:
        return [model for name in self.settings.stages for model in self.stages[name].models]

    def __call__(self, **images: Image) -> Result:
        """Each keyword is a sensor, each value a grey or BGR array. Calls count as one sequence at 30 Hz."""
        return self.process(FrameSet({sensor: Frame(image) for sensor, image in images.items()}))

    def process(self, recorded: FrameSet) -> Result:
        return self.stages.result(self.preparer(recorded))

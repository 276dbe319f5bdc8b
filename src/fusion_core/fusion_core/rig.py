"""A rig's stages, built from its settings. Offline runs, the benchmark and the nodes all go through here."""

import threading
from dataclasses import dataclass
from typing import Any

from fusion_core.annotation import annotate
from fusion_core.detections import Detections
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Image
from fusion_core.models.catalogue import find_model, shipped_models
from fusion_core.models.model import Model
from fusion_core.preparation import Preparer
from fusion_core.rig_settings import STAGES, RigSettings
from fusion_core.stages.detector import DetectorStage
from fusion_core.stages.fusion import FusionStage
from fusion_core.stages.stage import Stage
from fusion_core.tracking import Tracker


class Stages:
    """The current stage for each name. Replacing one is atomic, and a failure leaves the old one in place."""

    def __init__(self, settings: RigSettings) -> None:
        self._settings = settings
        self._stages: dict[str, Stage[Any]] = {}
        self._tracker = Tracker()
        self._lock = threading.RLock()

    def __getitem__(self, name: str) -> Stage[Any]:
        if name not in self._stages:
            with self._lock:
                if name not in self._stages:
                    self.load(name, self._settings)
        return self._stages[name]

    def load(self, name: str, settings: RigSettings, keep_model: bool = False) -> Stage[Any]:
        with self._lock:
            model = self._stages[name].model if keep_model else _open_model(name, settings)
            stage: Stage[Any]
            if name == "fusion":
                stage = FusionStage(model, settings.sensor_names)
            else:
                stage = DetectorStage(model, settings.sensor_names, settings.detector, self.fuse, self._tracker)
            self._stages[name] = stage
            return stage

    def fuse(self, frames: FrameSet) -> Image:
        fused: Image = self["fusion"](frames)
        return fused


def _open_model(stage: str, settings: RigSettings) -> Model:
    name = getattr(settings, stage).model or (settings.model if settings.model in shipped_models(stage) else "fast")
    return Model(find_model(stage, name), stage, settings.device, settings.threads)


@dataclass(frozen=True)
class Result:
    frames: FrameSet
    fused: Image
    detections: Detections

    def annotated(self) -> Image:
        return annotate(self.fused, self.detections, self.frames)

    def record(self) -> dict[str, Any]:
        """One line of results.jsonl."""
        note = {"note": self.frames.note} if self.frames.note else {}
        return {
            "name": self.frames.name,
            "sensors": list(self.frames.frames),
            "detections": self.detections.records(),
        } | note


class Rig:
    """A whole rig in the calling thread: arrays in, results out."""

    def __init__(self, settings: RigSettings) -> None:
        self.settings = settings
        self.preparer = Preparer(settings)
        self.stages = Stages(settings)
        for name in STAGES:
            self.stages.load(name, settings)

    def __call__(self, **images: Image) -> Result:
        """Each keyword is a sensor, each value a grey or BGR array. Calls count as one sequence at 30 Hz."""
        return self.process(FrameSet({sensor: Frame(image) for sensor, image in images.items()}))

    def process(self, recorded: FrameSet) -> Result:
        frames = self.preparer(recorded)
        return Result(frames, self.stages.fuse(frames), self.stages["detector"](frames))

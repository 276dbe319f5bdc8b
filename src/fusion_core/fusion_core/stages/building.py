"""Which stage a rig's settings call for, with which models."""

from collections.abc import Callable, Mapping
from typing import Any

from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.images.types import Image
from fusion_core.models.catalogue import find_model, shipped_models
from fusion_core.models.model import Model, choose_device
from fusion_core.rig_settings import RigSettings
from fusion_core.settings import suggest
from fusion_core.stages.degradation import DegradationStage
from fusion_core.stages.detector import DetectorStage
from fusion_core.stages.fusion import FusionStage
from fusion_core.stages.joined_detector import JoinedDetectorStage
from fusion_core.stages.side_by_side import SideBySideStage
from fusion_core.stages.stage import Stage
from fusion_core.tracking import Tracker


def open_models(stage: str, settings: RigSettings) -> list[Model]:
    """None, one, or for a sonar rig the camera's and the sonar's."""

    def open_one(name: str, family: str) -> Model:
        shipped = shipped_models(stage, family)
        name = name or (settings.model if settings.model in shipped else "fast")
        if settings.int8 and f"{name}_int8" in shipped and choose_device(settings.device) == "cpu":
            name += "_int8"
        return Model(find_model(stage, name, family), stage, settings.device, settings.threads)

    if settings.family != "underwater":
        return [open_one(getattr(settings, stage).model, settings.family)]
    if stage == "fusion":
        return []
    first = open_one(settings.detector.model, settings.family)
    return [first] if "sonar" in first.metadata.sensors else [first, open_one(settings.detector.sonar_model, "sonar")]


def build_stage(
    name: str,
    settings: RigSettings,
    models: list[Model],
    fuse: Callable[[FrameSet], Image],
    trackers: Mapping[str, Tracker],
) -> Stage[Any]:
    pictures = settings.picture_names
    if name == "fusion":
        return FusionStage(models[0], pictures) if models else SideBySideStage()
    if name == "degradation":
        return DegradationStage(models[0], [*pictures, "visible"], settings.degradation)
    labels = [label for model in models for label in model.metadata.labels]
    for label in settings.detector.classes:
        if label not in labels:
            raise FusionError(f"classes: {models[0].path.name} has no '{label}'; {suggest(label, labels)}")
    if settings.family != "underwater":
        return DetectorStage(models[0], pictures, settings.detector, fuse, trackers[""])
    if len(models[0].metadata.sensors) > 1:
        if not settings.sonar.registered:
            raise FusionError(
                f"{models[0].path.name} needs sonar that is registered to the camera's view, pixel for pixel. "
                "If yours is, set sonar.registered in the rig file; otherwise use the `fast` model"
            )
        return DetectorStage(models[0], pictures, settings.detector, fuse, trackers[""])
    by_sensor = dict(zip(("optical", "sonar")[-len(models) :], models, strict=True))
    detectors = {
        sensor: DetectorStage(model, [sensor], settings.detector, lambda one: one.backdrop(), trackers[sensor])
        for sensor, model in by_sensor.items()
        if sensor in pictures
    }
    return JoinedDetectorStage(detectors, settings.sonar)

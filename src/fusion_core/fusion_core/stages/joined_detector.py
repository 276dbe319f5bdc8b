"""Objects in a camera and in a sonar that share no pixel grid."""

from collections.abc import Mapping
from dataclasses import replace

from fusion_core.detections import Detections
from fusion_core.frames import FrameSet
from fusion_core.images.types import Array
from fusion_core.sonar import joining
from fusion_core.sonar.joining import JoinedDetections
from fusion_core.sonar.settings import SonarSettings
from fusion_core.stages.detector import DetectorStage
from fusion_core.stages.stage import Stage

_LEAST_AXIS_COSINE = 0.3


class JoinedDetectorStage(Stage[JoinedDetections]):
    def __init__(self, detectors: Mapping[str, DetectorStage], settings: SonarSettings) -> None:
        """`detectors` has one for each sensor of the rig."""
        super().__init__(*(detector.model for detector in detectors.values()))
        self.detectors, self._settings, self._mount = detectors, settings, joining.mount_from_settings(settings)

    def _process(self, frames: FrameSet) -> JoinedDetections:
        optical, sonar = (self._detect(sensor, frames) for sensor in ("optical", "sonar"))
        if len(frames.frames) < 2:
            return JoinedDetections(optical, sonar)
        camera, fan, mount = frames.frames["optical"].camera, frames.frames["sonar"].fan, self._find_mount(frames)
        if camera and fan and mount is not None:
            return joining.join(optical, sonar, camera, fan, mount, self._settings)
        needs = {
            "the camera's intrinsics (its camera_info, or sensors.optical.field_of_view_deg)": camera,
            "the fan's scale (sonar.max_range_m)": fan,
            "the mounting (sonar.position_m, or TF from an optical frame to one with z forward and x up)": mount,
        }
        missing = " and ".join(text for text, given in needs.items() if given is None)
        return JoinedDetections(optical, sonar, note=f"detections are not joined, for want of {missing}")

    def _detect(self, sensor: str, frames: FrameSet) -> Detections:
        if sensor not in frames.frames:
            return Detections()
        found = self.detectors[sensor](frames.only(sensor))
        if fan := frames.frames[sensor].fan:
            ranges_m, bearings_rad = fan.polar((found.boxes[:, :2] + found.boxes[:, 2:]) / 2)
            return replace(found, ranges_m=ranges_m, bearings_rad=bearings_rad)
        return found

    def _find_mount(self, frames: FrameSet) -> Array | None:
        if self._mount is not None or frames.transforms is None:
            return self._mount
        found = frames.transforms.between(*(frame.frame_id for frame in frames.frames.values()))
        if found is None:
            return None
        mount = joining.FROM_OPTICAL_AXES @ found @ joining.FROM_SONAR_AXES.T
        # Frames of another convention show as a sonar that looks aside or lies on its side, and would join wrongly.
        return mount if min(mount[0, 0], abs(mount[2, 2])) >= _LEAST_AXIS_COSINE else None

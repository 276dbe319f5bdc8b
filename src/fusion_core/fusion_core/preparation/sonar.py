"""Giving a sonar's fan a black background and, where the rig file says it, a scale."""

from dataclasses import replace

from fusion_core.frames import Frame, FrameSet
from fusion_core.images.levels import to_picture
from fusion_core.images.palettes import without_palette
from fusion_core.preparation.base import Preparer
from fusion_core.sonar.fan import Fan, blacken_background


class SonarPreparer(Preparer):
    def _clean(self, sensor: str, frame: Frame) -> Frame:
        settings = self._settings.sonar
        if sensor == "sonar" and not settings.registered:
            frame = replace(frame, image=without_palette(blacken_background(frame.image)))
            if frame.fan is None and settings.max_range_m:
                frame = replace(frame, fan=Fan.drawn_in(frame.image, settings.min_range_m, settings.max_range_m))
            if settings.mirrored:
                frame = replace(
                    frame, image=frame.image[:, ::-1].copy(), fan=frame.fan and frame.fan.mirrored(frame.size[0])
                )
        return super()._clean(sensor, frame)

    def suspicion(self, recorded: FrameSet) -> str:
        fans = [sensor for sensor, frame in recorded.frames.items() if _looks_like_a_fan(frame)]
        if fans == ["optical"] and len(recorded.frames) == 2:
            return "the sensors look swapped: optical's frames are a fan and sonar's are not. Exchange their topics"
        return ""


def _looks_like_a_fan(frame: Frame) -> bool:
    """Blank in both bottom corners, and lit down the middle."""
    picture = to_picture(blacken_background(frame.image), "s0")
    rows, columns = (max(1, side // 8) for side in picture.shape)
    corners = max(picture[-rows:, :columns].max(), picture[-rows:, -columns:].max())
    return bool(corners < 4 < picture[:, picture.shape[1] // 2].mean())

"""Telling when a sensor sends one picture again and again. A live one never repeats exactly, because of its noise."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from fusion_core.frames import Frame, FrameSet, seconds_between
from fusion_core.images.levels import Window, to_picture
from fusion_core.images.types import Image
from fusion_core.sensors import SENSORS

_LONGEST_HOLD_S = 0.15
"""Cameras that are limited to 9 Hz repeat each picture for up to this long."""
_LONGEST_LONE_HOLD_S = 1.5
_MOVED_LEVELS = 16
_BROAD_MOVEMENT = 0.2
"""A video codec repeats a colour camera's still scene exactly, so this share of another's picture must have moved."""
_THUMBNAIL = (40, 30)
_TELEMETRY_PX = 4


@dataclass
class _Hold:
    content: bytes
    sequence: int
    last_ns: int
    held_s: float = 0.0
    others: dict[str, Image] = field(default_factory=dict)
    """The other sensors' pictures from when this one first repeated."""
    frozen: bool = False


class FreezeWatch:
    def __init__(self) -> None:
        self._holds: dict[str, _Hold] = {}

    def __call__(self, frames: FrameSet) -> set[str]:
        """The sensors that stand still while another moves, or for long when there is no other."""
        return {sensor for sensor in frames.frames if self._is_frozen(sensor, frames)}

    def _is_frozen(self, sensor: str, frames: FrameSet) -> bool:
        frame, kind, hold = frames.frames[sensor], SENSORS[sensor], self._holds.get(sensor)
        rows = _rows(frame, _THUMBNAIL[1])
        content = rows.tobytes()
        if hold is None or (content, frames.sequence) != (hold.content, hold.sequence):
            self._holds[sensor] = _Hold(content, frames.sequence, frame.stamp_ns)
            return False
        hold.held_s += seconds_between(hold.last_ns, frame.stamp_ns)
        hold.last_ns = frame.stamp_ns
        if not kind.radiometric and (rows == rows[0, 0]).all():  # darkness and glare have no noise either
            return False
        for name, other in frames.frames.items():
            if name != sensor and name not in hold.others:
                hold.others[name] = _sample(other).copy()
            elif name != sensor and hold.held_s > _LONGEST_HOLD_S and not hold.frozen:
                before, now = (_thumbnail(s, name, other.window) for s in (hold.others[name], _sample(other)))
                moved = np.mean(cv2.absdiff(before, now) > _MOVED_LEVELS)
                hold.frozen = bool(moved > _BROAD_MOVEMENT * (kind.channels == 3))
        return hold.frozen or (not hold.others and hold.held_s > _LONGEST_LONE_HOLD_S)


def _rows(frame: Frame, count: int) -> Image:
    """From inside the lines of telemetry, which go on changing. Odd steps reach every pixel of a mosaic's cell."""
    rim = _TELEMETRY_PX * (min(frame.size) > 4 * _TELEMETRY_PX)
    return frame.image[rim : -rim or None : frame.size[1] // count | 1, rim : -rim or None]


def _sample(frame: Frame) -> Image:
    return _rows(frame, 4 * _THUMBNAIL[1])[:, :: frame.size[0] // (4 * _THUMBNAIL[0]) | 1]


def _thumbnail(sample: Image, sensor: str, window: Window | None) -> Image:
    return cv2.resize(to_picture(sample, sensor, window), _THUMBNAIL, interpolation=cv2.INTER_AREA)

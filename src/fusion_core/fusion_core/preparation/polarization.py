"""Checking a polarization camera's frames, and finding their white level and colour filter."""

from dataclasses import fields, replace

import numpy as np

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.levels import find_window
from fusion_core.images.palettes import is_coloured
from fusion_core.images.types import Image
from fusion_core.polarization.frames import PolarizedFrames
from fusion_core.polarization.mosaic import as_mosaic, looks_coloured
from fusion_core.preparation.base import Preparer
from fusion_core.rig_settings import RigSettings
from fusion_core.sensors import STOKES_PICTURES

_WHITE_12_BIT, _WHITE_16_BIT = 4095.0, 65535.0


class PolarizationPreparer(Preparer):
    _white: tuple[object, float] = None, 0.0

    @staticmethod
    def restore(settings: RigSettings, prepared: FrameSet) -> FrameSet:
        values = {field.name: getattr(prepared, field.name) for field in fields(FrameSet) if field.init}
        return PolarizedFrames(**values, layout=settings.polarization.layout)

    def _clean(self, sensor: str, frame: Frame) -> Frame:
        image = frame.image
        if sensor == "dolp" and is_coloured(image):
            raise FusionError("the dolp frame is in false colours; take the driver's grey or float DoLP")
        if image.dtype not in (np.uint8, np.uint16):
            image = np.nan_to_num(image.astype(np.float32), nan=0, posinf=0, neginf=0).clip(0, 1e9)
        return super()._clean(
            sensor, replace(frame, image=as_mosaic(image, frame.lossy) if sensor == "mosaic" else image)
        )

    def _pattern(self, sensor: str, frame: Frame) -> str:
        """Angles that were split from a colour mosaic still carry its filter."""
        pattern: str = self._settings.polarization.colour
        if frame.image.ndim == 3 or sensor in STOKES_PICTURES:
            return ""
        if pattern == "auto":
            plane = frame.image[::2, ::2] if sensor == "mosaic" else frame.image
            pattern = frame.pattern or ("rggb" if looks_coloured(plane) else "mono")
        if pattern != "mono" and (frame.image.dtype.kind == "f" or min(frame.size) < 8):
            raise FusionError("a colour mosaic must be of 8 or 16 bit integers, and at least 8 pixels a side")
        return pattern.replace("mono", "")

    def _with_windows(self, frames: dict[str, Frame], sequence: int) -> dict[str, Frame]:
        lights = [frame.image for sensor, frame in frames.items() if sensor != "dolp"]
        if len({frame.size for frame in frames.values()}) > 1 or len({(i.ndim, i.dtype) for i in lights}) > 1:
            shapes = ", ".join(f"{s} is {f.size[0]}x{f.size[1]} {f.image.dtype}" for s, f in frames.items())
            raise FusionError(f"a polarization camera's frames must be of one size and type, but {shapes}")
        white = self._settings.polarization.white_level
        if white and lights and (level := np.median(lights[0][::16, ::16])) > 1.5 * white:
            raise FusionError(f"polarization.white_level is {white:g}, but half of the frame is above {level:g}")
        if white is None and lights:  # a scene that dims must not pass for a shallower sensor
            context = sequence, lights[0].dtype
            white = max(*map(_white_level, lights), self._white[1] if context == self._white[0] else 0)
            self._white = context, white
        whites = dict.fromkeys(frames, white or _WHITE_16_BIT)
        if "dolp" in frames:
            kind = frames["dolp"].image.dtype
            whites["dolp"] = 1.0 if kind.kind == "f" else np.iinfo(kind).max
        pattern = self._pattern(*next(iter(frames.items())))
        return {
            sensor: replace(frame, window=(0.0, whites[sensor]), pattern=pattern) for sensor, frame in frames.items()
        }


def _white_level(image: Image) -> float:
    """Twelve bits may sit at the bottom of sixteen, or at the top with the lowest four all zero. A frame that is too
    dark to tell gives 0. The outer rows do not count, because cameras put telemetry there."""
    if image.dtype != np.uint16:
        return find_window(image, "s0")[1]
    if (image[2:-2] if len(image) > 8 else image).max() > _WHITE_12_BIT:
        return _WHITE_16_BIT
    return _WHITE_12_BIT if (image[::7, ::7] & 15).any() else 0

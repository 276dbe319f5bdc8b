"""Bringing a thermal camera onto a visible one's pixels, unless its picture cannot be trusted."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fusion_core.alignment.file import Alignment
from fusion_core.alignment.online import OnlineAligner
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet, seconds_between
from fusion_core.images.levels import to_picture
from fusion_core.images.palettes import is_coloured
from fusion_core.images.types import Image
from fusion_core.preparation.base import Preparer
from fusion_core.rig_settings import RigSettings
from fusion_core.settings import load_settings

FROZEN_NOTE = "running on visible alone: the thermal picture is frozen, as it is while the camera's shutter is closed"
_LONGEST_HOLD_S = 0.15
"""Cameras that are limited to 9 Hz repeat each picture for up to this long."""
_MOVED_LEVELS = 16
_THUMBNAIL = (40, 30)


class _FreezeWatch:
    """A live thermal picture never repeats exactly, because of its noise."""

    def __init__(self) -> None:
        self._sample, self._sequence, self._last_ns, self._held_s = b"", 0, 0, 0.0
        self._visible: Frame | None = None
        """From when the thermal picture first repeated."""
        self._frozen = False

    def __call__(self, visible: Frame | None, thermal: Frame, sequence: int) -> bool:
        sample = thermal.image[4:-4:5, 4:-4:13].tobytes()  # inside the lines of telemetry, which go on changing
        self._held_s += seconds_between(self._last_ns, thermal.stamp_ns)
        self._last_ns = thermal.stamp_ns
        if (sample, sequence) != (self._sample, self._sequence):
            self._sample, self._sequence, self._held_s, self._frozen, self._visible = sample, sequence, 0, False, None
            return False
        if visible is None:
            return False
        if self._visible is None:
            self._visible = replace(visible, image=_sparse(visible.image))
        elif self._held_s > _LONGEST_HOLD_S and not self._frozen:
            before, now = (
                cv2.resize(to_picture(image, "visible", visible.window), _THUMBNAIL, interpolation=cv2.INTER_AREA)
                for image in (self._visible.image, _sparse(visible.image))
            )
            self._frozen = bool(cv2.absdiff(before, now).max() > _MOVED_LEVELS)
        return self._frozen


def _sparse(image: Image) -> Image:
    return cv2.resize(image, (4 * _THUMBNAIL[0], 4 * _THUMBNAIL[1]), interpolation=cv2.INTER_NEAREST)


class ThermalPreparer(Preparer):
    def __init__(self, settings: RigSettings, background: bool = False) -> None:
        super().__init__(settings)
        file = settings.alignment.file
        self.alignment = load_settings(Alignment, Path(file).expanduser()) if file else None
        self._aligner, self._is_frozen = OnlineAligner(background), _FreezeWatch()

    def __call__(self, recorded: FrameSet) -> FrameSet:
        prepared = super().__call__(recorded)
        visible, thermal = prepared.frames.get("visible"), prepared.frames.get("thermal")
        self.frozen = {"thermal"} if thermal and self._is_frozen(visible, thermal, recorded.sequence) else set()
        if visible is None or thermal is None:
            return prepared
        if self.frozen:
            return replace(prepared, frames={"visible": visible}, note=FROZEN_NOTE)
        if self.alignment is None and visible.size == thermal.size:
            return prepared
        try:
            return replace(prepared, warp=(self.alignment or self._aligner(visible, thermal)).warp(visible, thermal))
        except FusionError as error:
            sensor = self._settings.alignment.fallback
            note = f"running on {sensor} alone: {error}"
            return replace(prepared, frames={sensor: prepared.frames[sensor]}, note=note)

    def suspicion(self, recorded: FrameSet) -> str:
        if len(recorded.frames) < 2:
            return ""
        visible, thermal = (self._clean(sensor, recorded.frames[sensor]).image for sensor in ("visible", "thermal"))
        sample = visible[::16, ::16]
        is_narrow = visible.dtype != np.uint8 and bool(np.nanmin(sample) > 0.5 * np.nanmax(sample))
        if not is_coloured(visible) and (is_coloured(thermal) or (is_narrow and thermal.dtype == np.uint8)):
            return "the sensors look swapped: visible's frames look thermal and thermal's do not. Exchange their topics"
        return ""

"""Bringing a thermal camera onto a visible one's pixels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fusion_core.alignment.file import Alignment
from fusion_core.alignment.online import OnlineAligner
from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.images.levels import looks_radiometric
from fusion_core.images.palettes import is_coloured
from fusion_core.preparation.base import Preparer
from fusion_core.rig_settings import RigSettings
from fusion_core.settings import load_settings


class ThermalPreparer(Preparer):
    def __init__(self, settings: RigSettings, background: bool = False) -> None:
        super().__init__(settings)
        file = settings.alignment.file
        self.alignment = load_settings(Alignment, Path(file).expanduser()) if file else None
        self._aligner = OnlineAligner(background)

    def __call__(self, recorded: FrameSet) -> FrameSet:
        prepared = super().__call__(recorded)
        visible, thermal = prepared.frames.get("visible"), prepared.frames.get("thermal")
        if visible is None or thermal is None:
            return prepared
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
        is_narrow = looks_radiometric(visible)
        if not is_coloured(visible) and (is_coloured(thermal) or (is_narrow and thermal.dtype == np.uint8)):
            return "the sensors look swapped: visible's frames look thermal and thermal's do not. Exchange their topics"
        return ""

"""What happens between pairing and the stages: each sensor gets its 8-bit window, and the two a common grid."""

from dataclasses import replace
from pathlib import Path

from fusion_core.alignment.file import Alignment
from fusion_core.alignment.online import OnlineAligner
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.levels import Window, find_window, smooth_window
from fusion_core.images.types import check_size
from fusion_core.rig_settings import RigSettings
from fusion_core.settings import load_settings, suggest

_UNSTAMPED_PERIOD_S = 1 / 30


class Preparer:
    def __init__(self, settings: RigSettings, background: bool = False) -> None:
        """With `background`, a missing alignment is estimated in another thread while frames flow on."""
        self._settings = settings
        file = settings.alignment.file
        self.alignment = load_settings(Alignment, Path(file).expanduser()) if file else None
        self._aligner = OnlineAligner(background)
        self._windows: dict[str, tuple[object, int, Window]] = {}

    def __call__(self, recorded: FrameSet) -> FrameSet:
        frames = self.windowed(recorded)
        prepared = replace(recorded, frames=frames)
        if len(frames) < 2:
            return prepared
        visible, thermal = frames["visible"], frames["thermal"]
        if self.alignment is None and visible.size == thermal.size:
            return prepared
        try:
            return replace(prepared, warp=(self.alignment or self._aligner(visible, thermal)).warp(visible, thermal))
        except FusionError as error:
            sensor = self._settings.alignment.fallback
            return replace(recorded, frames={sensor: frames[sensor]}, note=f"running on {sensor} alone: {error}")

    def windowed(self, recorded: FrameSet) -> dict[str, Frame]:
        """The frames in the rig's order, each with its window."""
        names = self._settings.sensor_names
        if not recorded.frames:
            raise FusionError(f"give an image for at least one of {', '.join(names)}")
        for sensor, frame in recorded.frames.items():
            if sensor not in names:
                raise FusionError(f"the rig has no sensor '{sensor}'; {suggest(sensor, names)}")
            shape = getattr(frame.image, "shape", ())
            if len(shape) < 2 or shape[2:] not in ((), (3,)) or frame.image.dtype.kind not in "uif":
                raise FusionError(f"the {sensor} image must be a grey or BGR array of numbers, but has shape {shape}")
            check_size(*frame.size)
        return {
            sensor: self._with_window(sensor, recorded.frames[sensor], recorded.sequence, settings.black_hot)
            for sensor, settings in self._settings.sensors.items()
            if sensor in recorded.frames
        }

    def _with_window(self, sensor: str, frame: Frame, sequence: int, invert: bool) -> Frame:
        window, context = find_window(frame.image, sensor), (sequence, frame.image.dtype)
        last_context, last_ns, last_window = self._windows.get(sensor, (None, 0, window))
        if context == last_context:
            elapsed_s = (frame.stamp_ns - last_ns) / 1e9 if frame.stamp_ns > last_ns else _UNSTAMPED_PERIOD_S
            window = smooth_window(last_window, window, elapsed_s)
        self._windows[sensor] = context, frame.stamp_ns, window
        return replace(frame, window=(window[1], window[0]) if invert else window)

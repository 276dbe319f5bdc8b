"""What all preparers do: check the frames, give each its 8-bit window, and leave out what is frozen."""

from dataclasses import replace

from fusion_core.camera import Camera
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet, seconds_between
from fusion_core.images.levels import Window, find_window, smooth_window
from fusion_core.images.palettes import without_palette
from fusion_core.images.types import check_size
from fusion_core.preparation.freezing import FreezeWatch
from fusion_core.rig_settings import RigSettings
from fusion_core.sensors import SENSORS
from fusion_core.settings import suggest


class Preparer:
    def __init__(self, settings: RigSettings, background: bool = False) -> None:
        self._settings = settings
        self._windows: dict[str, tuple[object, int, Window]] = {}
        self._find_frozen = FreezeWatch()
        self.frozen: set[str] = set()

    def __call__(self, recorded: FrameSet) -> FrameSet:
        prepared = replace(recorded, frames=self.windowed(recorded))
        self.frozen = self._find_frozen(prepared)
        live = {sensor: frame for sensor, frame in prepared.frames.items() if sensor not in self.frozen}
        if self.frozen and live:
            stale = " and ".join(sorted(self.frozen))
            cause = "as it is while the camera's shutter is closed" if stale == "thermal" else "so check its driver"
            note = f"running on {', '.join(live)} alone: the {stale} picture is frozen, {cause}"
            prepared = replace(prepared, frames=live, note=note)
        return self.restore(self._settings, prepared)

    @staticmethod
    def restore(settings: RigSettings, prepared: FrameSet) -> FrameSet:
        """Adds to prepared frames what a message does not carry, because the rig's settings say it."""
        return prepared

    def suspicion(self, recorded: FrameSet) -> str:
        """What looks wrong about how the sensors are connected; usually nothing."""
        return ""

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
        frames = {sensor: self._clean(sensor, recorded.frames[sensor]) for sensor in names if sensor in recorded.frames}
        return self._with_windows(frames, recorded.sequence)

    def _clean(self, sensor: str, frame: Frame) -> Frame:
        if frame.camera is None and (degrees := self._settings.sensors[sensor].field_of_view_deg):
            frame = replace(frame, camera=Camera.with_field_of_view(frame.size, degrees))
        return replace(frame, image=without_palette(frame.image)) if SENSORS[sensor].radiometric else frame

    def _with_windows(self, frames: dict[str, Frame], sequence: int) -> dict[str, Frame]:
        return {
            sensor: replace(frame, window=self._window(sensor, frame, sequence)) for sensor, frame in frames.items()
        }

    def _window(self, sensor: str, frame: Frame, sequence: int) -> Window:
        window, context = find_window(frame.image, sensor), (sequence, frame.image.dtype)
        last_context, last_ns, last_window = self._windows.get(sensor, (None, 0, window))
        if context == last_context:
            window = smooth_window(last_window, window, seconds_between(last_ns, frame.stamp_ns))
        self._windows[sensor] = context, frame.stamp_ns, window
        return (window[1], window[0]) if self._settings.sensors[sensor].black_hot else window

"""What every stage takes in: the sensors' frames of one moment."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera
from fusion_core.images.codecs import is_lossy, read_image
from fusion_core.images.levels import Window, as_bgr, to_picture
from fusion_core.images.messages import bayer_pattern, decode, stamp_ns
from fusion_core.images.types import Image, Size, size_of
from fusion_core.sensors import ANGLES
from fusion_core.sonar.fan import Fan
from fusion_core.sonar.ping import decode_ping
from fusion_core.transforms import Transforms

T = TypeVar("T")
_UNSTAMPED_PERIOD_S = 1 / 30


def seconds_between(last_ns: int, now_ns: int) -> float:
    """Frames whose stamps do not advance count as 30 Hz."""
    return (now_ns - last_ns) / 1e9 if now_ns > last_ns else _UNSTAMPED_PERIOD_S


@dataclass(frozen=True)
class Frame:
    image: Image
    """Grey or BGR, at the sensor's own size and depth."""
    stamp_ns: int = 0
    frame_id: str = ""
    camera: Camera | None = None
    window: Window | None = None
    """The values that become black and white; None finds them from this frame alone."""
    fan: Fan | None = None
    """Where a sonar's picture has a known scale."""
    pattern: str = ""
    """The colour filter of a polarization frame, which stays as the camera wrote it."""
    lossy: bool = False

    @classmethod
    def from_message(cls, message: Any, sensor: str, info: Any = None, window: Window | None = None) -> "Frame":
        """From an Image, a CompressedImage or a sonar's ping, and the CameraInfo that goes with it."""
        header = stamp_ns(message), message.header.frame_id
        if hasattr(message, "beam_directions"):
            image, drawn = decode_ping(message)
            return cls(image, *header, window=window, fan=drawn)
        is_raw = sensor == "mosaic" or sensor in ANGLES
        image = decode(message, debayer=not is_raw)
        fan = Fan.from_info(info) if info else None
        camera = Camera.from_info(info) if info and not fan else None
        pattern = bayer_pattern(message) if is_raw else ""
        lossy = hasattr(message, "format") and is_lossy(message.data)
        return cls(image, *header, camera and camera.fitted_to(size_of(image)), window, fan, pattern, lossy)

    @classmethod
    def from_file(cls, path: Path) -> "Frame":
        image = read_image(path)
        with path.open("rb") as stream:
            return cls(image, lossy=is_lossy(stream.read(16)))

    @property
    def size(self) -> Size:
        return size_of(self.image)


@dataclass
class FrameSet:
    frames: dict[str, Frame]
    """The sensors that are present, in the rig's order. The first sets the outputs' header and pixel grid."""
    name: str = ""
    sequence: int = 0
    """Changes when time jumps back and between stills. Nothing is tracked or smoothed across a change."""
    skew_s: float = 0.0
    warp: Warp | None = None
    """Brings the second sensor onto the first one's pixels; None if they already share them."""
    note: str = ""
    """Why a sensor that delivered is not among the frames."""
    transforms: Transforms | None = None
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False, init=False)
    _locks: dict[Hashable, Any] = field(default_factory=dict, repr=False, init=False)

    @property
    def main_sensor(self) -> str:
        return next(iter(self.frames))

    @property
    def main(self) -> Frame:
        return self.frames[self.main_sensor]

    @property
    def picture_names(self) -> list[str]:
        """What `picture` can give."""
        return list(self.frames)

    @property
    def grid_size(self) -> Size:
        """Of the main sensor's picture."""
        return self.main.size

    def only(self, sensor: str) -> "FrameSet":
        return FrameSet({sensor: self.frames[sensor]}, self.name, self.sequence)

    def backdrop(self) -> Image:
        """The main sensor's picture as BGR, whose colour the fused picture keeps."""
        return as_bgr(self.picture(self.picture_names[0]))

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Computed once, however many stages and threads ask."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._shared:
                self._shared[key] = compute()
            result: T = self._shared[key]
            return result

    def picture(self, sensor: str) -> Image:
        """The sensor's 8-bit picture on the main sensor's pixels. Callers must not write to it."""

        def compute() -> Image:
            picture = to_picture(self.frames[sensor].image, sensor, self.frames[sensor].window)
            return self.warp.apply(picture) if self.warp and sensor != self.main_sensor else picture

        return self.shared(("picture", sensor), compute)

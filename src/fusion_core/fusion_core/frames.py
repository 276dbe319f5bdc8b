"""What every stage takes in: the sensors' frames of one moment."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera
from fusion_core.images.levels import Window, to_picture
from fusion_core.images.messages import decode, stamp_ns
from fusion_core.images.types import Image, Size, size_of

T = TypeVar("T")


@dataclass(frozen=True)
class Frame:
    image: Image
    """Grey or BGR, at the sensor's own size and depth."""
    stamp_ns: int = 0
    frame_id: str = ""
    camera: Camera | None = None
    window: Window | None = None
    """The values that become black and white; None finds them from this frame alone."""

    @classmethod
    def from_message(cls, message: Any, camera: Camera | None = None, window: Window | None = None) -> "Frame":
        image = decode(message)
        fitted = camera.fitted_to(size_of(image)) if camera else None
        return cls(image, stamp_ns(message), message.header.frame_id, fitted, window)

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
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False, init=False)
    _locks: dict[Hashable, Any] = field(default_factory=dict, repr=False, init=False)

    @property
    def main_sensor(self) -> str:
        return next(iter(self.frames))

    @property
    def main(self) -> Frame:
        return self.frames[self.main_sensor]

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

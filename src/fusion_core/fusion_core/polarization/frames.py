"""A polarization camera's frames, which stages see as two pictures: S0 and DoLP."""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from fusion_core.frames import FrameSet
from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image, Size
from fusion_core.polarization.settings import SONY_LAYOUT, Layout
from fusion_core.polarization.stokes import Stokes
from fusion_core.sensors import ANGLES

_DIM_LEVEL, _MOST_GAIN = 0.12, 16.0


@dataclass
class PolarizedFrames(FrameSet):
    layout: Layout = SONY_LAYOUT

    @property
    def quantities(self) -> list[str]:
        """Those of `s0`, `dolp` and `aolp` that the frames present can give."""
        if "mosaic" in self.frames or len(self.frames) >= 3:
            return ["s0", "dolp", "aolp"]
        return ["s0"] if self.main_sensor in ANGLES else list(self.frames)

    @property
    def picture_names(self) -> list[str]:
        return self.quantities[:2]

    @property
    def grid_size(self) -> Size:
        width, height = self.main.size
        return (width // 2, height // 2) if "mosaic" in self.frames else (width, height)

    def values(self, quantity: str) -> Array:
        """As `Stokes` has them. Callers must not write to the array."""
        return self.shared(quantity, lambda: getattr(self.shared(Stokes, self._stokes), quantity))

    def picture(self, name: str) -> Image:
        if name == "dolp":
            return self.values("dolp_picture")
        return self.shared(("picture", name), lambda: self._brightened(self.values("s0")))

    def backdrop(self) -> Image:
        colour = self.values("colour") if "s0" in self.quantities else None
        return super().backdrop() if colour is None else self._brightened(colour)

    def coloured(self, quantity: str) -> Image:
        """BGR. DoLP goes from black through red to yellow; AoLP is a hue, as bright as the light is polarized."""
        if quantity == "s0":
            return self.backdrop()
        root = cv2.convertScaleAbs(cv2.sqrt(self.values("dolp")), None, 255)
        if quantity == "dolp":
            return cv2.applyColorMap(root, cv2.COLORMAP_INFERNO)
        hue = cv2.convertScaleAbs(self.values("aolp"), None, 180 / np.pi)
        return cv2.cvtColor(cv2.merge([hue, np.full_like(hue, 255), root]), cv2.COLOR_HSV2BGR)

    def _brightened(self, values: Array) -> Image:
        """S0 in 8 bits. A dim one is brightened first, so that a deep sensor's faint detail is not rounded away."""
        level = float(self.values("s0")[::8, ::8].mean())
        return cv2.convertScaleAbs(values, None, 255 * max(1, _DIM_LEVEL / max(level, _DIM_LEVEL / _MOST_GAIN)))

    def _stokes(self) -> object:
        whites = {sensor: frame.window[1] for sensor, frame in self.frames.items() if frame.window}
        if "mosaic" in self.frames:
            return Stokes.from_mosaic(self.main.image, whites["mosaic"], self.layout, self.main.pattern)
        if self.main_sensor in ANGLES:
            angles = {ANGLES[sensor]: frame.image for sensor, frame in self.frames.items()}
            return Stokes(angles, whites[self.main_sensor], pattern=self.main.pattern)
        given = {s: np.multiply(f.image, 1 / whites[s], dtype=np.float32).clip(0, 1) for s, f in self.frames.items()}
        colour = given["s0"] if "s0" in given and given["s0"].ndim == 3 else None
        greys = {name: luminance(values) for name, values in given.items()}
        picture = cv2.convertScaleAbs(greys["dolp"], None, 255) if "dolp" in greys else None
        return SimpleNamespace(colour=colour, dolp_picture=picture, **greys)

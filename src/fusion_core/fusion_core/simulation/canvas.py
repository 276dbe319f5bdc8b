"""Drawing a surface's colour and its warmth in one stroke."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fusion_core.images.types import Array, Image

Colour = tuple[int, int, int]
_SHIFT = 4  # fractional bits, so that slow movement is smooth


@dataclass(frozen=True)
class Surface:
    colour: Colour
    warmth: int


@dataclass
class Canvas:
    """Four channels: BGR under full light, and thermal level. Shapes are placed by `origin + scale * point`."""

    layers: Image
    origin: tuple[float, float] = (0, 0)
    scale: tuple[float, float] = (1, 1)

    def _fixed(self, points: Any) -> Array:
        return np.asarray((np.array(self.origin) + np.array(points) * self.scale) * (1 << _SHIFT), np.int32)

    def polygon(self, points: Any, surface: Surface) -> None:
        cv2.fillPoly(self.layers, [self._fixed(points)], (*surface.colour, surface.warmth), cv2.LINE_AA, _SHIFT)

    def box(self, left: float, top: float, right: float, bottom: float, surface: Surface) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], surface)

    def ellipse(self, x: float, y: float, across: float, down: float, surface: Surface) -> None:
        angles = np.linspace(0, 2 * np.pi, 20)
        self.polygon(np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)]), surface)

    def stroke(self, points: Any, width: float, surface: Surface) -> None:
        thickness = max(1, round(width * abs(self.scale[1])))
        paint = (*surface.colour, surface.warmth)
        cv2.polylines(self.layers, [self._fixed(points)], False, paint, thickness, cv2.LINE_AA, _SHIFT)

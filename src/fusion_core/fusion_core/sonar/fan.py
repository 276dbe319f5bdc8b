"""A sonar's picture: the plane of its beams seen from above, ahead at the top and port on the left."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from fusion_core.images.types import Array, Image, Size, size_of

FAN_MODEL = "sonar_fan"
"""The distortion model of a CameraInfo that describes a fan. K holds pixels a metre and the apex; D the bearings
of its starboard and port edges and its least and greatest range."""
_RING_COLOUR = (120, 200, 120)
_MOST_RINGS = 5


@dataclass(frozen=True)
class Fan:
    apex_px: tuple[float, float]
    px_per_m: float
    bearings_rad: tuple[float, float]
    """Of its edges, starboard first. Bearings are positive to port."""
    ranges_m: tuple[float, float]

    @classmethod
    def filling(cls, size: Size, min_range_m: float, max_range_m: float) -> "Fan":
        """A symmetric fan that touches all four edges of a picture with square pixels."""
        halves = np.linspace(0.01, np.pi / 2, 2000)
        shapes = 2 * max_range_m * np.sin(halves) / (max_range_m - min_range_m * np.cos(halves))
        half = float(halves[np.argmax(shapes >= min(size[0] / size[1], shapes.max()))])
        scale = size[1] / (max_range_m - min_range_m * math.cos(half))
        return cls((size[0] / 2, max_range_m * scale), scale, (-half, half), (min_range_m, max_range_m))

    @classmethod
    def drawn_in(cls, picture: Image, min_range_m: float, max_range_m: float) -> "Fan":
        """As `filling`, less any black margin, unless the fan is too dark to show its outline."""
        black = 4 if picture.dtype == np.uint8 else 0
        lit = cv2.medianBlur((np.atleast_3d(picture).max(2) > black).view(np.uint8), 5)
        left, top, width, height = cv2.boundingRect(lit)
        is_outline = height > 0.75 * len(picture) and cv2.countNonZero(lit) > 0.45 * width * height
        if not is_outline or abs(2 * left + width - lit.shape[1]) > 0.05 * width:
            left, top, (width, height) = 0, 0, size_of(picture)
        fan = cls.filling((width, height), min_range_m, max_range_m)
        return replace(fan, apex_px=(fan.apex_px[0] + left, fan.apex_px[1] + top))

    @classmethod
    def from_info(cls, info: Any) -> "Fan | None":
        if info.distortion_model != FAN_MODEL or len(info.d) != 4:
            return None
        scale, x, y, *limits = values = [float(value) for value in (info.k[0], info.k[2], info.k[5], *info.d)]
        usable = np.isfinite(values).all() and scale > 0 and limits[3] > max(limits[2], 0)
        return cls((x, y), scale, (limits[0], limits[1]), (limits[2], limits[3])) if usable else None

    def mirrored(self, width: int) -> "Fan":
        starboard, port = self.bearings_rad
        return replace(self, apex_px=(width - self.apex_px[0], self.apex_px[1]), bearings_rad=(-port, -starboard))

    def info_fields(self) -> dict[str, Any]:
        matrix = [self.px_per_m, 0, self.apex_px[0], 0, self.px_per_m, self.apex_px[1], 0, 0, 1]
        limits = [*self.bearings_rad, *self.ranges_m]
        return {"distortion_model": FAN_MODEL, "k": list(map(float, matrix)), "d": list(map(float, limits))}

    def polar(self, points_px: Array) -> tuple[Array, Array]:
        """Range and bearing of points (..., 2), given as boxes' corners are: from the picture's top left edge."""
        port, ahead = np.moveaxis(np.subtract(self.apex_px, points_px) / self.px_per_m, -1, 0)
        return np.hypot(port, ahead), np.arctan2(port, ahead)

    def pixels(self, range_m: Any, bearing_rad: Any) -> Array:
        offsets = np.stack([range_m * np.sin(bearing_rad), range_m * np.cos(bearing_rad)], -1)
        return np.asarray(self.apex_px - offsets * self.px_per_m)


def draw_rings(picture: Image, fan: Fan, scale: float) -> None:
    """Labelled arcs at round ranges, on the fan's picture as enlarged by `scale`."""
    near, far = fan.ranges_m
    power = 10.0 ** math.floor(math.log10((far - near) / _MOST_RINGS))
    step = next(power * digit for digit in (1, 2, 5, 10) if (far - near) / (power * digit) <= _MOST_RINGS)
    zoom = max(1.0, picture.shape[0] / 640)
    for ring in range(math.floor(near / step) + 1, math.floor(far / step * 1.001) + 1):
        arc = (fan.pixels(ring * step, np.linspace(*fan.bearings_rad, 48)) * scale).round().astype(np.int32)
        cv2.polylines(picture, [arc], False, _RING_COLOUR, round(zoom), cv2.LINE_AA)
        place = min(int(arc[0, 0]) + 4, picture.shape[1] - int(42 * zoom)), int(arc[0, 1] + 14 * zoom)
        cv2.putText(
            picture, f"{ring * step:g} m", place, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * zoom, _RING_COLOUR, 1, cv2.LINE_AA
        )


def blacken_background(picture: Image) -> Image:
    """Some drivers draw the fan on white. The detector knows it on black."""
    if picture.dtype != np.uint8 or picture[[0, 0, -1, -1], [0, -1, 0, -1]].min() < 240:
        return picture
    white = (np.atleast_3d(picture).min(2) >= 225).view(np.uint8)
    _, regions = cv2.connectedComponents(white, connectivity=4)
    outside = np.isin(regions, regions[[0, 0, -1, -1], [0, -1, 0, -1]]).astype(np.uint8)
    return cv2.subtract(picture, picture, dst=picture.copy(), mask=cv2.dilate(outside, np.ones((3, 3))))

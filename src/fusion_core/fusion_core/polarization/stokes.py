"""S0, DoLP and AoLP, each computed when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property, reduce

import cv2
import numpy as np

from fusion_core.images.levels import luminance
from fusion_core.images.messages import bayer_conversion
from fusion_core.images.types import Array, Image, size_of
from fusion_core.polarization.mosaic import split
from fusion_core.polarization.settings import Layout

_SATURATED = 254
_FADE = np.interp(np.arange(256), (200, 253), (255, 0)).astype(np.uint8)
_DARK = 0.008
"""Of white. Below this a cell is mostly noise and rounding."""
_NOISE_FACTOR = 2.5
"""Polarized intensity within this many standard deviations of zero counts as none."""
_MEDIAN_DEVIATIONS = 1.48
"""In one standard deviation."""
_EDGE_LEAKAGE = 0.5
"""The most of an intensity step that can pass for polarization, once the angles are interpolated."""
_SQUARE = np.ones((3, 3), np.uint8)
_TOWARDS_CENTRE = ((0.75, 0.25), (0.25, 0.75))
"""The weights of a pixel and its like in the next cell, for the first and the second of a cell's rows or columns."""


class Stokes:
    """All are float32. `s0` is the mean of the angles as a share of white, `dolp` runs from 0 to 1, and `aolp` from
    0 to pi, from the 0 degree polarizer towards the 45 degree one. Where nothing can be measured both are 0."""

    def __init__(self, angles: Mapping[int, Image], white: float, layout: Layout | None = None, pattern: str = ""):
        """Three of the four angles are enough. `layout` is given where they are neighbouring pixels of a mosaic."""
        self._angles, self._white, self._layout, self._pattern = angles, white, layout, pattern

    @classmethod
    def from_mosaic(cls, mosaic: Image, white: float, layout: Layout, pattern: str = "") -> "Stokes":
        return cls(split(mosaic, layout), white, layout, pattern)

    @cached_property
    def s0(self) -> Array:
        return _mean(self._greys, self._white)

    @cached_property
    def colour(self) -> Array | None:
        """S0 as BGR, where the camera has colour."""
        if not self._pattern and next(iter(self._angles.values())).ndim == 2:
            return None
        mean = _mean(self._angles, self._white)
        if self._pattern:
            counts = cv2.addWeighted(mean, 65535, mean, 0, 0, dtype=cv2.CV_16U)
            return cv2.cvtColor(counts, bayer_conversion(self._pattern)) * np.float32(1 / 65535)
        return mean

    @property
    def dolp(self) -> Array:
        return self._polarization[0]

    @property
    def dolp_picture(self) -> Image:
        """In 8 bits. It fades out towards saturation, where its drop to 0 would be fused as an outline."""
        return cv2.multiply(cv2.convertScaleAbs(self.dolp, None, 255), cv2.LUT(self._peak, _FADE), scale=1 / 255)

    @cached_property
    def aolp(self) -> Array:
        dolp, s1, s2 = self._polarization
        angle = cv2.phase(s1, s2)
        return cv2.multiply(angle, cv2.threshold(dolp, 0, 0.5, cv2.THRESH_BINARY)[1], dst=angle)

    @cached_property
    def _greys(self) -> dict[int, Image]:
        if self._pattern:
            return {a: cv2.cvtColor(p, bayer_conversion(self._pattern, "GRAY")) for a, p in self._angles.items()}
        return {angle: luminance(plane) for angle, plane in self._angles.items()}

    @cached_property
    def _polarization(self) -> tuple[Array, Array, Array]:
        """DoLP, S1 and S2."""
        planes = self._centred()
        for angle in {0, 45, 90, 135} - planes.keys():
            planes[angle] = planes[(angle + 45) % 180] + planes[(angle + 135) % 180] - planes[(angle + 90) % 180]
        s1, s2 = planes[0] - planes[90], planes[45] - planes[135]
        upright, diagonal = np.add(planes[0], planes[90], planes[0]), np.add(planes[45], planes[135], planes[45])
        del planes
        noise = _noise(upright, diagonal)
        total = cv2.addWeighted(upright, 0.5, diagonal, 0.5, 0, dst=upright)
        if self._layout:
            leakage: Array = cv2.morphologyEx(total, cv2.MORPH_GRADIENT, _SQUARE, dst=diagonal)
            leakage *= _EDGE_LEAKAGE / 2
            s1, s2 = (_calm_edges(part, leakage) for part in (s1, s2))
        power = cv2.accumulateSquare(s2, cv2.accumulateSquare(s1, noise))
        dolp = cv2.sqrt(cv2.threshold(power, 0, 0, cv2.THRESH_TOZERO, dst=power)[1], dst=power)
        unusable: Array = ((self._peak >= _SATURATED) | (total < 2 * _DARK)).view(np.uint8)
        cv2.divide(dolp, np.maximum(total, _DARK, out=total), dst=dolp)
        cv2.threshold(dolp, 1, 1, cv2.THRESH_TRUNC, dst=dolp)
        return cv2.subtract(dolp, dolp, dst=dolp, mask=unusable), s1, s2

    def _centred(self) -> dict[int, Array]:
        """Each angle as a share of white, interpolated to the cell's centre so that a slope is not polarized."""
        if self._layout is None:
            return {a: np.multiply(plane, 1 / self._white, dtype=np.float32) for a, plane in self._greys.items()}
        centred = {}
        for place, angle in enumerate(self._layout):
            row, column = divmod(place, 2)
            kernel = np.outer(_TOWARDS_CENTRE[row], _TOWARDS_CENTRE[column]) / self._white
            plane = self._greys[angle].astype(np.float32)
            centred[angle] = cv2.filter2D(plane, -1, kernel, None, (column, row), 0, cv2.BORDER_REPLICATE)
        return centred

    @cached_property
    def _peak(self) -> Image:
        """In 8 bits, the brightest pixel that each value is made from."""
        peak = reduce(cv2.max, self._angles.values())
        peak = cv2.convertScaleAbs(peak if peak.ndim == 2 else peak.max(2), None, 255 / self._white)
        return cv2.dilate(peak, _SQUARE, iterations=bool(self._layout) + bool(self._pattern))


def _mean(planes: Mapping[int, Image], white: float) -> Array:
    """Of the pairs of crossed polarizers, each of which sees all the light."""
    used = [plane for angle, plane in planes.items() if (angle + 90) % 180 in planes] or list(planes.values())
    total = used[0].astype(np.float32)
    for plane in used[1:]:
        cv2.accumulate(plane, total)
    total *= 1 / (white * len(used))
    return total


def _noise(upright: Array, diagonal: Array) -> Array:
    """What to add to S1² + S2² to take its noise off. Both pairs of polarizers see the same light, so the scatter of
    their difference measures the noise in each neighbourhood, whatever the camera and its gain."""
    difference = upright[::3, ::3] - diagonal[::3, ::3]
    scatter = cv2.blur(cv2.medianBlur(np.abs(difference - cv2.blur(cv2.medianBlur(difference, 5), (3, 3))), 5), (3, 3))
    return cv2.resize((scatter * (_MEDIAN_DEVIATIONS * _NOISE_FACTOR)) ** 2 / -2, size_of(upright))


def _calm_edges(part: Array, leakage: Array) -> Array:
    """Moves each value towards its neighbours' median, by no more than an intensity edge there could have caused."""
    calm = cv2.medianBlur(part, 5)
    cv2.min(calm, np.add(part, leakage, out=(bound := np.empty_like(part))), dst=calm)
    return cv2.max(calm, np.subtract(part, leakage, out=bound), dst=calm)

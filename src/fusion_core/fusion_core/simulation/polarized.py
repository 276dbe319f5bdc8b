"""What a polarization camera records of a scene, by Malus's law."""

import cv2
import numpy as np

from fusion_core.images.types import Array, Image
from fusion_core.polarization.settings import SONY_LAYOUT

_READ_NOISE = 2.5
"""Electrons."""


def expose_mosaic(rng: np.random.Generator, light: Array, dolp: Array, aolp: Array, full_well: float = 10_000) -> Image:
    """A 12-bit mosaic with a cell for each pixel of `light`, which is in 0..1. `full_well` electrons are white."""
    parts = np.dstack([light, light * dolp * np.cos(2 * aolp), light * dolp * np.sin(2 * aolp)]).astype(np.float32)
    fine = cv2.resize(parts, None, fx=2, fy=2)
    mosaic = np.empty(fine.shape[:2], np.float32)
    for place, angle in enumerate(2 * np.radians(SONY_LAYOUT)):
        pixels = np.s_[place // 2 :: 2, place % 2 :: 2]
        mosaic[pixels] = fine[pixels] @ np.array([1, np.cos(angle), np.sin(angle)], np.float32)
    electrons = mosaic.clip(0) * full_well
    electrons += np.sqrt(electrons + _READ_NOISE**2) * rng.standard_normal(mosaic.shape, np.float32)
    return np.asarray((electrons * (4095 / full_well)).round().clip(0, 4095), np.uint16)

"""Turning a thermal camera's or a sonar's false colours back into levels."""

from functools import cache

import cv2
import numpy as np

from fusion_core.images.types import Array, Image

_NAMES = ("INFERNO", "MAGMA", "PLASMA", "HOT", "JET", "TURBO", "RAINBOW", "VIRIDIS", "PARULA")
_MOST_ERROR = 12.0
"""The mean distance of a picture's colours from a palette that it still counts as, which allows for JPEG."""
_LEAST_CHROMA = 6.0


def _sample(picture: Image, count: int) -> Array:
    step = max(1, round((picture.shape[0] * picture.shape[1] / count) ** 0.5))
    return picture[step // 2 :: step, step // 2 :: step].reshape(-1, 3)


def is_coloured(image: Image) -> bool:
    return image.ndim == 3 and bool(np.ptp(_sample(image, 400).astype(float), axis=1).mean() > _LEAST_CHROMA)


@cache
def _colours(name: str) -> Array:
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], getattr(cv2, f"COLORMAP_{name}"))[0].astype(
        np.float32
    )


def _nearest(colours: Array, name: str) -> tuple[Array, Array]:
    distances, levels = cv2.batchDistance(colours.astype(np.float32), _colours(name), -1, K=1)
    return distances[:, 0], levels[:, 0]


@cache
def _levels(name: str) -> Array:
    """By OpenCV's 16-bit packing of a colour."""
    packed = np.arange(1 << 16, dtype="<u2").view(np.uint8).reshape(1, -1, 2)
    centres = cv2.cvtColor(packed, cv2.COLOR_BGR5652BGR)[0] + np.array([3.5, 1.5, 3.5])
    return _nearest(centres, name)[1].astype(np.uint8)


def find_palette(image: Image) -> str | None:
    if image.dtype != np.uint8 or not is_coloured(image):
        return None
    sample = _sample(image, 200)
    errors = {name: _nearest(sample, name)[0].mean() for name in _NAMES}
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _MOST_ERROR else None


def without_palette(image: Image) -> Image:
    """Grey where the colours are those of a known palette, and otherwise unchanged."""
    if name := find_palette(image):
        return _levels(name)[cv2.cvtColor(image, cv2.COLOR_BGR2BGR565).view("<u2")[..., 0]]
    return image

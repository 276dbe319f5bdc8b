"""What thermal and visible pictures have in common: where edges are and which way they run, not their sign."""

import cv2
import numpy as np

from fusion_core.images.types import Array, Image, Size

_LEAST_GRADIENT = 1.0
"""Sobel response on 8-bit levels below which an edge is taken for noise."""


def shrink(grey: Image, size: Size) -> Image:
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if size[0] < grey.shape[1] else cv2.INTER_LINEAR)


def edge_field(grey: Image) -> Array:
    """Two channels, the cosine and sine of twice the gradient's angle, scaled by local contrast.

    The local mean is removed, or any two scenes of mostly level and upright lines would correlate.
    """
    smooth = cv2.GaussianBlur(grey.astype(np.float32, copy=False), (0, 0), 0.6)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    energy = x * x + y * y
    norm = cv2.GaussianBlur(energy, (0, 0), 1.0) + 0.5 * cv2.blur(energy, (15, 15)) + _LEAST_GRADIENT**2
    field = cv2.GaussianBlur(cv2.merge([(x * x - y * y) / norm, 2 * x * y / norm]), (0, 0), 0.7)
    return np.asarray(field - cv2.blur(field, (13, 13)))

"""Gain-free detector input, shared by training and inference."""

import cv2
import numpy as np

from fusion_core.images.types import Image

LEAST_SPREAD = 6.0
"""Grey levels. Keeps the noise of a flat picture from being stretched into structure."""
_LEVELS = np.arange(256, dtype=np.float32)


def standardizing_table(image: Image, coverage: Image | None = None) -> Image:
    """Maps each 8-bit level to asinh of its z-score in `image`, or in the part of it that has `coverage`.

    A camera's gain and offset cancel, hot spots are compressed, and a blank picture becomes zeros,
    which is also how an absent sensor is fed.
    """
    sample = image[::4] if coverage is None else image[::4][coverage[::4] > 0]
    mean, spread = cv2.meanStdDev((sample if sample.size else image).reshape(1, -1))
    return np.arcsinh((_LEVELS - mean.item()) / max(spread.item(), LEAST_SPREAD)).astype(np.float32)


def write_planes(image: Image, table: Image, planes: Image) -> None:
    """Write `image` through `table` into the top left of float32 `planes` (channel, row, column), BGR as RGB."""
    height, width = image.shape[:2]
    for plane, channel in zip(planes, cv2.split(image)[::-1], strict=True):
        cv2.LUT(channel, table, dst=plane[:height, :width])

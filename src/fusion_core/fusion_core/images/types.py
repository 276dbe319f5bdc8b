"""Array aliases and the size limit that every reader applies."""

from typing import Any

from numpy.typing import NDArray

from fusion_core.errors import FusionError

Image = NDArray[Any]
"""Rows by columns, grey or with a last axis of BGR."""
Array = NDArray[Any]
Size = tuple[int, int]
"""Width, height."""

MAX_PIXELS = 64_000_000
MAX_SIDE = 16_384


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def check_size(width: int, height: int) -> None:
    if width <= 0 or height <= 0:
        raise FusionError(f"the image has no pixels ({width}x{height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FusionError(f"a {width}x{height} image is past the limit of {MAX_PIXELS:,} pixels, {MAX_SIDE} a side")

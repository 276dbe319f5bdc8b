"""Fusion without learning, which every score is shown beside."""

from collections.abc import Callable

import cv2
import numpy as np

from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image, size_of
from fusion_core.stages.fusion import relight

_PYRAMID_LEVELS = 4


def laplacian_pyramid(first: Array, second: Array, levels: int = _PYRAMID_LEVELS) -> Array:
    """The stronger detail in each band, over the maximum of what is left."""
    if levels == 0:
        return np.asarray(np.maximum(first, second))
    size, smaller = size_of(first), [cv2.pyrDown(image) for image in (first, second)]
    one, other = (image - cv2.pyrUp(small, dstsize=size) for image, small in zip((first, second), smaller, strict=True))
    rest = cv2.pyrUp(laplacian_pyramid(smaller[0], smaller[1], levels - 1), dstsize=size)
    return np.asarray(rest + np.where(np.abs(one) >= np.abs(other), one, other))


def _under_visible_colour(fuse: Callable[[Array, Array], Array]) -> Callable[[Image, Image], Image]:
    def method(visible: Image, thermal: Image) -> Image:
        grey = luminance(visible)
        fused = fuse(grey.astype(np.float32), thermal.astype(np.float32))
        return relight(visible, grey, fused.clip(0, 255).round().astype(np.uint8))

    return method


BASELINES: dict[str, Callable[[Image, Image], Image]] = {
    "pixel average": _under_visible_colour(lambda first, second: (first + second) / 2),
    "pixel maximum": _under_visible_colour(np.maximum),
    "Laplacian pyramid": _under_visible_colour(laplacian_pyramid),
}

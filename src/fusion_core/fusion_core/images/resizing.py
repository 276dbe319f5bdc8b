"""Resizing pictures for models."""

import cv2

from fusion_core.images.types import Image, Size, size_of


def resize(picture: Image, size: Size) -> Image:
    """Halving first keeps a large reduction from aliasing, at a fraction of the cost of a general area filter."""
    while any(halved := [have >= 2 * want for have, want in zip(picture.shape[1::-1], size, strict=True)]):
        picture = cv2.resize(picture, (picture.shape[1] >> halved[0], picture.shape[0] >> halved[1]))
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size)


def scaled_size(picture: Image, long_side: float) -> Size:
    width, height = (max(1, round(side * long_side / max(picture.shape[:2]))) for side in size_of(picture))
    return width, height

"""What a degradation model is shown of a frame, shared by training and inference."""

import cv2
import numpy as np

from fusion_core.images.resizing import resize
from fusion_core.images.types import Array, Image, Size, size_of
from fusion_core.models.metadata import Metadata

OVERVIEW_SIZE = (288, 224)
_DETAIL_PX = 96
_DETAIL_PLACES = ((0.27, 0.35), (0.5, 0.6), (0.73, 0.4))
_DETAIL_SCALES = (640, 1280)
"""Details are cut at the frame's own scale, unless its long side is outside these bounds."""


def view_size(metadata: Metadata) -> Size | None:
    """None for a model that takes frames of any size."""
    if metadata.preprocessing == "overview_and_details":
        return OVERVIEW_SIZE[0], OVERVIEW_SIZE[1] + _DETAIL_PX
    return (metadata.input_side or OVERVIEW_SIZE[0],) * 2 if metadata.preprocessing == "overview" else None


def view(picture: Image, metadata: Metadata) -> Image:
    """The whole BGR picture, small. Below it may come three details, which keep the thin rain that shrinking hides."""
    if metadata.preprocessing == "overview":
        return resize(picture, view_size(metadata) or OVERVIEW_SIZE)
    size = np.array(size_of(picture))
    side = np.clip(round(_DETAIL_PX * size.max() / np.clip(size.max(), *_DETAIL_SCALES)), 1, size.min())
    corners = np.clip(size * np.array(_DETAIL_PLACES) - side / 2, 0, size - side).astype(int)
    details = [resize(picture[y : y + side, x : x + side], (_DETAIL_PX, _DETAIL_PX)) for x, y in corners]
    return np.vstack([resize(picture, OVERVIEW_SIZE), np.hstack(details)])


def view_planes(shown: Image) -> Array:
    """RGB planes in 0..1."""
    return np.multiply(cv2.split(shown)[::-1], np.float32(1 / 255))

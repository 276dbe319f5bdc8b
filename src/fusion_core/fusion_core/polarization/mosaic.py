"""Telling whether a frame is a raw mosaic, of what kind, and splitting it by angle."""

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.types import Image
from fusion_core.polarization.settings import Layout

_BLOCK_PAIRS = 8
_COLOUR_CONTRAST = 3.0


def as_mosaic(image: Image, lossy: bool) -> Image:
    """One channel, or a FusionError that says why this cannot be a mosaic."""
    cause = ""
    if lossy:
        cause = "it was compressed as JPEG or video, which mixes neighbouring pixels; record it raw or as PNG"
    elif image.ndim == 3 and np.ptp(image[::5, ::5], axis=2).any():
        cause = "it is a colour picture, so it has been debayered; take the driver's raw image"
    elif image.shape[0] % 2 or image.shape[1] % 2:
        cause = f"{image.shape[1]}x{image.shape[0]} is not whole 2x2 cells; crop by even numbers, and do not resize"
    if cause:
        raise FusionError(f"the frame cannot be a polarization mosaic: {cause}")
    return image if image.ndim == 2 else np.ascontiguousarray(image[..., 0])


def split(mosaic: Image, layout: Layout) -> dict[int, Image]:
    """Each angle's pixels, one for each cell."""
    columns = cv2.split(mosaic.reshape(len(mosaic), -1, 2))
    return {angle: columns[place % 2][place // 2 :: 2] for place, angle in enumerate(layout)}


def looks_coloured(plane: Image) -> bool:
    """In one angle's pixels under an RGGB filter, red and blue differ from their neighbours, while greens agree."""
    rows, columns = (side // (2 * _BLOCK_PAIRS) for side in plane.shape)
    if not rows or not columns:
        return False
    blocks = plane[: rows * 2 * _BLOCK_PAIRS, : columns * 2 * _BLOCK_PAIRS].reshape(
        rows, -1, 2, columns, _BLOCK_PAIRS, 2
    )
    step = max(1, rows // 12)
    means = blocks[::step, :, :, ::step].mean((1, 4), dtype=np.float32)
    red, green, other_green, blue = (means[:, y, :, x] for y in (0, 1) for x in (0, 1))
    chequer = np.abs(red + blue - green - other_green).mean() / 2
    slope = np.abs(green - other_green).mean()
    return bool(max(chequer, np.abs(red - blue).mean() / _COLOUR_CONTRAST) > max(slope, 0.02 * means.mean()))

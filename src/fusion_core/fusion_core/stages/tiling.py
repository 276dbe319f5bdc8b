"""Overlapping tiles, so that small objects in a large frame keep their pixels."""

import math

import numpy as np

from fusion_core.images.types import Array, Size

_OVERLAP = 0.2
_EDGE_PX = 3
Tile = tuple[int, int, int, int]
"""Left, top, right, bottom."""


def tiles_of(size: Size, side: int) -> list[Tile]:
    """The whole frame, then tiles of `side` pixels if that is not 0 and the frame is larger."""
    whole = [(0, 0, *size)]
    if not 0 < side < max(size):
        return whole
    spans = []
    for length in size:
        count = 1 + max(0, math.ceil((length - side) / (side * (1 - _OVERLAP))))
        starts = np.linspace(0, max(length - side, 0), count).round().astype(int).tolist()
        spans.append([(start, min(start + side, length)) for start in starts])
    return whole + [(left, top, right, bottom) for top, bottom in spans[1] for left, right in spans[0]]


def uncut(boxes: Array, tile: Tile, size: Size) -> Array:
    """Which boxes, in frame pixels, stay clear of the tile's inner edges. A neighbouring tile sees the others whole."""
    inner = np.not_equal(tile, (0, 0, *size))
    margins = np.hstack([boxes[:, :2] - tile[:2], tile[2:] - boxes[:, 2:4]])
    return np.asarray(~((margins < _EDGE_PX) & inner).any(1))

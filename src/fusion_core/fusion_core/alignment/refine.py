"""The fine step: blocks are matched near a guess, each on its own, and a map is fitted to those that agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.alignment.structure import edge_field, shrink
from fusion_core.alignment.warp import transform
from fusion_core.camera import resizing
from fusion_core.images.types import Array, Image, size_of

_BLOCK_PX = 30
_RADIUS_PX = 9
_AGREE_PX = 1.5
_LEAST_BLOCKS = 8
_RICHER_MODEL_GAIN = 0.8
"""A map with more freedom is taken only if it brings the mean error below this share, or it would fit parallax."""


@dataclass(frozen=True)
class Fit:
    homography: Array
    agreement: float = 0.0
    """The share of blocks whose own best match lies on the map. Unrelated pictures give about 0.1 to 0.2."""


def refine(pairs: Sequence[tuple[Image, Image]], homography: Array, side: int, tolerance_px: float = _AGREE_PX) -> Fit:
    """Works on the part that both cameras see, scaled to a long side of `side`. Blocks further off than
    `tolerance_px` at that scale are left out of the fit."""
    visible_size, thermal_size = (size_of(picture) for picture in pairs[0])
    corners = transform(homography, np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * thermal_size)
    low, high = corners.min(0).clip(0, visible_size).astype(int), corners.max(0).clip(0, visible_size).astype(int)
    if (high - low).min() < 16:
        return Fit(homography)
    size = tuple(np.maximum((high - low) * side // (high - low).max(), 1).tolist())
    to_work = resizing(high - low, size) @ np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]])
    thermal_to_work = to_work @ homography
    blur = 0.4 / np.sqrt(abs(np.linalg.det(thermal_to_work[:2, :2])))
    fields = []
    for visible, thermal in pairs:
        smooth = cv2.GaussianBlur(thermal.astype(np.float32), (0, 0), min(max(blur, 0.3), 10))
        warped = cv2.warpPerspective(smooth, thermal_to_work, size, borderMode=cv2.BORDER_REPLICATE)
        fields.append((edge_field(shrink(visible[low[1] : high[1], low[0] : high[0]], size)), edge_field(warped)))
    inside = cv2.warpPerspective(np.ones(thermal_size[::-1], np.uint8), thermal_to_work, size)
    sources, targets, weights = _match_blocks(fields, inside)
    if len(sources) < _LEAST_BLOCKS:
        return Fit(homography)
    correction = _fit_simplest(sources, targets, weights, tolerance_px)
    errors = np.linalg.norm(transform(correction, sources) - targets, axis=1)
    agreement = float((errors < _AGREE_PX).sum() / max(len(errors), 3 * _LEAST_BLOCKS))
    return Fit(np.linalg.inv(to_work) @ correction @ thermal_to_work, agreement)


def _match_blocks(fields: Sequence[tuple[Array, Array]], inside: Image) -> tuple[Array, Array, Array]:
    """Block centres, where they belong, and how clear each match is. A block's evidence is summed over the pairs."""
    height, width = inside.shape
    reach, block = _RADIUS_PX, _BLOCK_PX
    tops, lefts = (np.linspace(0, length - block, length // block, dtype=int) for length in (height, width))
    padded = [(np.pad(visible, ((reach, reach), (reach, reach), (0, 0))), thermal) for visible, thermal in fields]
    rows = []
    for top in tops:
        for left in lefts:
            own = np.s_[top : top + block, left : left + block]
            around = np.s_[top : top + block + 2 * reach, left : left + block + 2 * reach]
            if inside[own].mean() < 0.9 or not any(t[own].std() > 0.01 < v[own].std() for v, t in fields):
                continue
            surface = np.sum([cv2.matchTemplate(v[around], t[own], cv2.TM_CCORR) for v, t in padded], axis=0)
            centre = np.array([left, top]) + (block - 1) / 2
            clearness = (surface.max() - surface.mean()) / (surface.std() + 1e-6)
            rows.append([*centre, *(centre + _peak(surface) - reach), clearness])
    table = np.reshape(rows, (-1, 5))
    return table[:, :2].copy(), table[:, 2:4].copy(), table[:, 4]


def _peak(surface: Array) -> Array:
    """Column and row of the maximum, to a fraction of a pixel by a parabola along each axis."""
    row, column = np.unravel_index(surface.argmax(), surface.shape)
    peak = np.array([column, row], float)
    for axis, (line, at) in enumerate(((surface[row], column), (surface[:, column], row))):
        if 0 < at < len(line) - 1:
            peak[axis] += (line[at + 1] - line[at - 1]) / (2 * (2 * line[at] - line[at - 1] - line[at + 1]) + 1e-9)
    return peak


def _fit_simplest(sources: Array, targets: Array, weights: Array, tolerance_px: float) -> Array:
    """A similarity, or an affine map or a homography where that is clearly better."""
    options = {"method": cv2.RANSAC, "ransacReprojThreshold": tolerance_px}
    fits = [
        cv2.estimateAffinePartial2D(sources, targets, **options)[0],  # type: ignore[call-overload]
        cv2.estimateAffine2D(sources, targets, **options)[0],  # type: ignore[call-overload]
        cv2.findHomography(sources, targets, **options)[0],  # type: ignore[call-overload]
    ]
    chosen, least = np.eye(3), np.inf
    for fit in (fit for fit in fits if fit is not None):
        matrix = np.vstack([fit, [0, 0, 1]])[:3]
        errors = np.linalg.norm(transform(matrix, sources) - targets, axis=1)
        cost = np.average(np.minimum(errors, max(tolerance_px, 2 * _AGREE_PX)), weights=weights + 1e-6)
        if cost < least * _RICHER_MODEL_GAIN:
            chosen, least = matrix, cost
    return chosen

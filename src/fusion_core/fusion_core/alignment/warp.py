"""Resampling one sensor onto another's source pixels, through both lenses and a homography."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fusion_core.camera import Camera
from fusion_core.images.types import Array, Image, Size

_GRID_STEP = 4
"""Lens models are evaluated on a grid this coarse, then interpolated."""
_FEATHER = 0.06
"""Width of the fade at the edge of the field of view, as a share of the source's shorter side."""


@dataclass(frozen=True)
class Warp:
    homography: tuple[float, ...]
    """Row by row, from the source's pixels to the target's, each undistorted where its camera is given."""
    source_size: Size
    target_size: Size
    source_camera: Camera | None = None
    target_camera: Camera | None = None

    def apply(self, picture: Image) -> Image:
        """Past the source's edge its border is repeated, so that no false edge appears."""
        tables = _tables(self)
        if tables.shrink > 1.3:
            picture = cv2.GaussianBlur(picture, (0, 0), 0.4 * tables.shrink)
        return cv2.remap(picture, tables.sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    @property
    def coverage(self) -> Image:
        """For each target pixel, from 0 outside the source's field of view to 1 well inside it."""
        return _tables(self).coverage

    @property
    def covered(self) -> tuple[slice, slice]:
        """The rows and columns that hold all coverage."""
        return _tables(self).covered


@dataclass(frozen=True)
class _Tables:
    sources: Array
    """For each target pixel, its x and y in the source."""
    coverage: Array
    covered: tuple[slice, slice]
    shrink: float


def transform(homography: Array, points: Array) -> Array:
    return np.asarray(cv2.perspectiveTransform(np.asarray(points, float)[None], homography)[0])


@lru_cache(maxsize=2)
def _tables(warp: Warp) -> _Tables:
    width, height = warp.target_size
    columns, rows = (((np.arange(side // _GRID_STEP + 3) - 0.5) * _GRID_STEP - 0.5) for side in warp.target_size)
    points = np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2)
    if warp.target_camera:
        points = warp.target_camera.undistort(points)
    homography = np.reshape(warp.homography, (3, 3))
    points = transform(np.linalg.inv(homography), points)
    if warp.source_camera:
        points = _distort_within_view(warp.source_camera, points)
    grid = points.reshape(len(rows), len(columns), 2).astype(np.float32)
    dense = cv2.resize(grid, None, fx=_GRID_STEP, fy=_GRID_STEP)[_GRID_STEP:, _GRID_STEP:][:height, :width]

    inside = cv2.inRange(dense, (-1, -1), warp.source_size)
    if inside.all():  # fade only towards edges that show in the target
        coverage = np.ones(inside.shape, np.float32)
    else:
        zoom = np.sqrt(abs(np.linalg.det(homography[:2, :2] / homography[2, 2])))
        coverage = _feathered(inside, max(_FEATHER * min(warp.source_size) * zoom, 1))
    left, top, across, down = cv2.boundingRect(inside)
    shrink = float(np.median(np.hypot(*np.diff(grid, axis=1).T))) / _GRID_STEP
    return _Tables(dense, coverage, (slice(top, top + down), slice(left, left + across)), min(shrink, 16))


def _feathered(inside: Image, width_px: float) -> Array:
    """A smooth step from the mask's edge inwards. Row by row, so that it takes no second frame of memory."""
    ramp: Array = cv2.distanceTransform(inside, cv2.DIST_L2, 5)
    for row in ramp:
        np.minimum(row / width_px, 1, out=row)
        row *= row * (3 - 2 * row)
    return ramp


def _distort_within_view(camera: Camera, points: Array) -> Array:
    """A lens polynomial folds back outside the calibrated view, so points out there keep their distance from it."""
    width, height = camera.size
    rim = camera.undistort(
        np.array([[x, y] for x in np.linspace(-2, width + 1, 9) for y in np.linspace(-2, height + 1, 9)])
    )
    near = np.clip(points, rim.min(0), rim.max(0))
    return np.asarray(camera.distort(near) + points - near)

"""An alignment from points picked by hand."""

import cv2
import numpy as np
from pydantic import Field

from fusion_core.alignment.file import Alignment
from fusion_core.alignment.warp import transform
from fusion_core.errors import FusionError
from fusion_core.frames import Frame
from fusion_core.settings import Settings

_MOST_ERROR = 0.01
"""Of the visible picture's long side."""
_LEAST_SPREAD = 0.02


class PointPair(Settings):
    thermal: tuple[float, float]
    visible: tuple[float, float]


class PointFile(Settings):
    points: list[PointPair] = Field(min_length=3, max_length=1000)
    """Column and row of the same spot in each sensor's source picture."""


def from_points(file: PointFile, visible: Frame, thermal: Frame) -> tuple[Alignment, float]:
    """The alignment and its mean error in visible pixels. Three pairs give an affine map, more a homography."""
    sets = []
    for sensor, frame in (("thermal", thermal), ("visible", visible)):
        points = np.array([getattr(pair, sensor) for pair in file.points])
        if (outside := ((points < -0.5) | (points > frame.size)).any(1)).any():
            raise FusionError(
                f"point {outside.argmax() + 1} lies outside the {frame.size[0]}x{frame.size[1]} {sensor} picture"
            )
        if np.linalg.svd(points - points.mean(0), compute_uv=False)[1] < _LEAST_SPREAD * max(frame.size):
            raise FusionError(f"the {sensor} points lie on one line; spread them over the picture")
        sets.append(frame.camera.undistort(points) if frame.camera else points)
    sources, targets = sets
    if len(sources) == 3:
        homography = np.vstack([cv2.getAffineTransform(sources.astype("f4"), targets.astype("f4")), [0, 0, 1]])
    else:
        homography = cv2.findHomography(sources, targets)[0]
    corners = np.array([(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]) * (*thermal.size, 1)
    if homography is None or np.linalg.matrix_rank(homography) < 3 or (corners @ homography[2] <= 0).any():
        raise FusionError("these points would fold the picture over; check that each pair marks the same spot")
    errors = np.linalg.norm(transform(homography, sources) - targets, axis=1)
    if errors.max() > _MOST_ERROR * max(visible.size):
        raise FusionError(f"the points disagree; point {errors.argmax() + 1} is furthest off, by {errors.max():.0f} px")
    return Alignment.between(homography, visible, thermal), float(errors.mean())

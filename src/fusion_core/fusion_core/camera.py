"""A camera's intrinsics, and its lens distortion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fusion_core.images.types import Array, Size

_FISHEYE = ("equidistant", "fisheye")
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,), "fisheye": (4,)}


@dataclass(frozen=True)
class Camera:
    size: Size
    intrinsics: tuple[float, ...]
    """The 3x3 matrix, row by row."""
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        usable = len(self.intrinsics) == 9 and np.isfinite(self.intrinsics + self.distortion).all()
        if not usable or min(self.intrinsics[0], self.intrinsics[4], *self.size) <= 0:
            raise ValueError("a camera needs a size and nine finite intrinsics with positive focal lengths")
        if self.distortion and len(self.distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise ValueError(f"{len(self.distortion)} coefficients do not make a '{self.model}' lens")

    @classmethod
    def from_info(cls, info: Any) -> "Camera | None":
        """From a CameraInfo; None where the camera is uncalibrated or its values cannot be used."""
        matrix = tuple(map(float, info.k if hasattr(info, "k") else info.K))  # ROS 1 spells them in capitals
        distortion = tuple(map(float, info.d if hasattr(info, "d") else info.D))
        if not any(distortion) and info.distortion_model not in _FISHEYE:
            distortion = ()
        size, roi = (int(info.width), int(info.height)), info.roi
        if roi.width and roi.height:
            size = (int(roi.width), int(roi.height))
            matrix = (*matrix[:2], matrix[2] - roi.x_offset, *matrix[3:5], matrix[5] - roi.y_offset, *matrix[6:])
        try:
            return cls(size, matrix, distortion, info.distortion_model)
        except ValueError:
            return None

    @classmethod
    def with_field_of_view(cls, size: Size, horizontal_deg: float) -> "Camera":
        focal = size[0] / 2 / float(np.tan(np.radians(horizontal_deg) / 2))
        return cls(size, (focal, 0, (size[0] - 1) / 2, 0, focal, (size[1] - 1) / 2, 0, 0, 1))

    @property
    def matrix(self) -> Array:
        return np.array(self.intrinsics, float).reshape(3, 3)

    def info_fields(self) -> dict[str, Any]:
        """Those of a CameraInfo that describe the lens."""
        matrices = {"k": self.matrix, "r": np.eye(3), "p": np.pad(self.matrix, ((0, 0), (0, 1)))}
        lens = {"distortion_model": self.model, "d": list(map(float, self.distortion or [0] * 5))}
        return lens | {name: matrix.ravel().tolist() for name, matrix in matrices.items()}

    def fitted_to(self, size: Size) -> "Camera | None":
        """The same camera after binning or resizing; None if `size` has another shape, and so an unknown crop."""
        if size == self.size:
            return self
        scaling = scaling_between(self.size, size)
        return (
            None
            if scaling is None
            else Camera(size, tuple((scaling @ self.matrix).ravel()), self.distortion, self.model)
        )

    def undistort(self, points: Array) -> Array:
        """Source pixels (N, 2) as an ideal camera with the same matrix would see them."""
        if not self.distortion or not len(points):
            return points
        lens: Any = cv2.fisheye if self.model in _FISHEYE else cv2
        ideal = lens.undistortPoints(
            points.astype(float)[:, None], self.matrix, np.array(self.distortion, float), P=self.matrix
        )
        return np.reshape(ideal, (-1, 2))

    def distort(self, points: Array) -> Array:
        """The inverse of `undistort`."""
        if not self.distortion:
            return points
        rays = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(self.matrix).T
        lens: Any = cv2.fisheye if self.model in _FISHEYE else cv2
        pixels, _ = lens.projectPoints(
            rays[:, None], np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion, float)
        )
        return np.reshape(pixels, (-1, 2))

    def bearings_rad(self, points: Array) -> Array:
        """From the optical axis, positive to the left, as REP 103 has yaw."""
        return np.asarray(np.arctan2(self.intrinsics[2] - self.undistort(points)[:, 0], self.intrinsics[0]))

    def elevations_rad(self, points: Array) -> Array:
        """Above the plane that holds the optical axis and the picture's rows."""
        x, y = ((self.undistort(points) - self.intrinsics[2:6:3]) / self.intrinsics[:5:4]).T
        return np.asarray(np.arctan2(-y, np.hypot(x, 1)))


def resizing(source: Sequence[int], target: Sequence[int]) -> Array:
    """The 3x3 map between pixel centres when a picture is resized."""
    x, y = target[0] / source[0], target[1] / source[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def scaling_between(source: Size, target: Size) -> Array | None:
    """`resizing` between two sizes of one shape; None if the shapes differ."""
    scaling = resizing(source, target)
    return None if abs(scaling[0, 0] / scaling[1, 1] - 1) > 0.01 else scaling

"""The alignment file."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt, field_validator

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera, scaling_between
from fusion_core.errors import FusionError
from fusion_core.frames import Frame
from fusion_core.images.types import Array
from fusion_core.settings import Settings

_Row = tuple[float, float, float]


class Alignment(Settings):
    format_version: Literal[1] = 1
    homography: tuple[_Row, _Row, _Row]
    """From thermal pixels to visible pixels."""
    thermal_size: tuple[PositiveInt, PositiveInt] | None = None
    visible_size: tuple[PositiveInt, PositiveInt] | None = None
    """Width and height when it was measured. With these it also serves the same cameras at another resolution."""
    lenses: dict[Literal["visible", "thermal"], Camera] | None = None
    """The CameraInfo that each sensor's pixels were undistorted by; a sensor that is not listed was not undistorted.
    Without this key, both are undistorted by the CameraInfo that they publish."""

    @field_validator("homography")
    @classmethod
    def _check_invertible(cls, rows: tuple[_Row, _Row, _Row]) -> tuple[_Row, _Row, _Row]:
        if np.linalg.matrix_rank(rows) < 3 or rows[2][2] == 0:
            raise ValueError("it must be invertible, with a last value that is not zero")
        return rows

    @classmethod
    def between(cls, homography: Array, visible: Frame, thermal: Frame) -> "Alignment":
        return cls(
            homography=(homography / homography[2, 2]).tolist(),
            thermal_size=thermal.size,
            visible_size=visible.size,
            lenses={
                s: f.camera for s, f in (("visible", visible), ("thermal", thermal)) if f.camera and f.camera.distortion
            },
        )

    def warp(self, visible: Frame, thermal: Frame) -> Warp:
        scalings, cameras = [], []
        for sensor, frame, measured in (
            ("visible", visible, self.visible_size),
            ("thermal", thermal, self.thermal_size),
        ):
            size = measured or frame.size
            if (scaling := scaling_between(size, frame.size)) is None:
                raise FusionError(
                    f"the alignment is for {size[0]}x{size[1]} {sensor} frames, but these are "
                    f"{frame.size[0]}x{frame.size[1]}; run `fusion align` on this camera mode"
                )
            scalings.append(scaling)
            camera = frame.camera if self.lenses is None else self.lenses.get(sensor)  # type: ignore[call-overload]
            cameras.append(camera and camera.fitted_to(frame.size))
        homography = scalings[0] @ np.array(self.homography) @ np.linalg.inv(scalings[1])
        warp = Warp(tuple(homography.ravel()), thermal.size, visible.size, cameras[1], cameras[0])
        if any(part.stop - part.start < 2 for part in warp.covered):
            raise FusionError("the alignment puts the thermal picture outside the visible one")
        return warp

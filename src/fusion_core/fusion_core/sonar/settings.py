"""The rig file's `sonar` section."""

from pydantic import Field, model_validator

from fusion_core.settings import Settings


class SonarSettings(Settings):
    position_m: tuple[float, float, float] | None = None
    """Where the sonar is from the camera: forward, to port and up. Unset, the mounting is taken from TF."""
    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Its roll, pitch (positive down) and yaw (positive to port) from the camera's axis."""
    max_range_m: float | None = Field(None, ge=0.01, le=10_000)
    """For a fan that comes as a plain image: the range of its far arc."""
    min_range_m: float = Field(0.0, ge=0, le=10_000)
    """For such a fan: the range of its near arc."""
    vertical_aperture_deg: float = Field(20.0, ge=1, le=180)
    """What the camera sees above or below the beam is not joined."""
    bearing_tolerance_deg: float = Field(3.0, ge=0, le=45)
    """How far the two sensors' bearings of a small object may differ."""
    mirrored: bool = False
    """Swaps port and starboard, for a sonar that hangs upside down or a driver that counts the other way."""
    registered: bool = False
    """The sonar's picture shares the camera's view pixel for pixel, which no raw sonar does."""

    @model_validator(mode="after")
    def _check_ranges(self) -> "SonarSettings":
        if self.max_range_m is not None and self.min_range_m >= self.max_range_m:
            raise ValueError("min_range_m must be less than max_range_m")
        return self

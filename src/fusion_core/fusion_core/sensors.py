"""The kinds of sensor that a rig can name."""

from dataclasses import dataclass
from typing import Literal

SensorName = Literal["visible", "thermal"]


@dataclass(frozen=True)
class SensorKind:
    channels: int
    """Of the 8-bit picture that models see: 3 for BGR, 1 for grey."""
    radiometric: bool
    """Whether deep frames hold a narrow band of values, which needs a percentile window."""


SENSORS: dict[str, SensorKind] = {
    "visible": SensorKind(channels=3, radiometric=False),
    "thermal": SensorKind(channels=1, radiometric=True),
}

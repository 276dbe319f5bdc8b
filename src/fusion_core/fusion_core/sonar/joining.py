"""Joining a camera's and a sonar's detections by bearing. Axes here are forward, port and up."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from fusion_core.camera import Camera
from fusion_core.detections import Detections
from fusion_core.images.types import Array
from fusion_core.sonar.fan import Fan
from fusion_core.sonar.settings import SonarSettings
from fusion_core.transforms import pose

FROM_OPTICAL_AXES = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
"""A camera's frame has z forward, x to starboard and y down."""
FROM_SONAR_AXES = np.array([[0, 0, 1, 0], [0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])
"""By marine_acoustic_msgs, a sonar's has z forward, x up and y to starboard."""
_MOST_WIDTH_RATIO = 3.5


def mount_from_settings(settings: SonarSettings) -> Array | None:
    """The 4x4 map from the sonar's axes to the camera's."""
    if settings.position_m is None:
        return None
    turns = [pose(axis * angle, 0) for axis, angle in zip(np.eye(3), np.radians(settings.rotation_deg), strict=True)]
    return reduce(np.matmul, [pose((0, 0, 0), settings.position_m), *turns[::-1]])


def directions(bearing_rad: Any, elevation_rad: Any = 0.0) -> Array:
    parts = np.cos(elevation_rad) * np.cos(bearing_rad), np.cos(elevation_rad) * np.sin(bearing_rad)
    return np.stack(np.broadcast_arrays(*parts, np.sin(elevation_rad)), -1)


@dataclass(frozen=True)
class Match:
    sonar_row: int
    range_m: float
    """From the camera."""


@dataclass(frozen=True)
class JoinedDetections:
    """Each sensor's own detections, and which of them are one object."""

    optical: Detections = field(default_factory=Detections)
    sonar: Detections = field(default_factory=Detections)
    matches: dict[int, Match] = field(default_factory=dict)
    """By row of `optical`."""
    ambiguous: frozenset[tuple[str, int]] = frozenset()
    """Sensor and row of each detection that had a possible partner, but not a sure one."""
    note: str = ""
    """What is missing for a join."""

    @property
    def sensors(self) -> tuple[str, ...]:
        return self.optical.sensors + self.sonar.sensors

    @property
    def labels(self) -> tuple[str, ...]:
        return self.optical.labels + self.sonar.labels

    def __len__(self) -> int:
        return len(self.optical) + len(self.sonar) - len(self.matches)

    def records(self) -> list[dict[str, Any]]:
        """A joined object is the camera's record with a range, and the sonar's as its `partner`."""
        own = {"optical": self.optical.records(), "sonar": self.sonar.records()}
        for sensor, row in self.ambiguous:
            own[sensor][row]["ambiguous"] = True
        for row, match in self.matches.items():
            joined = {
                "range_m": round(match.range_m, 3),
                "sensors": list(own),
                "partner": own["sonar"][match.sonar_row],
            }
            own["optical"][row] |= joined
        taken = {match.sonar_row for match in self.matches.values()}
        records = own["optical"] + [record for row, record in enumerate(own["sonar"]) if row not in taken]
        return sorted((r | {"sensors": r.get("sensors", [r["frame"]])} for r in records), key=lambda r: -r["score"])


def join(
    optical: Detections, sonar: Detections, camera: Camera, fan: Fan, mount: Array, settings: SonarSettings
) -> JoinedDetections:
    """Two detections are one object if each is the other's only candidate. A candidate lies at the same bearing
    from the camera, within the sonar's beam, and is of a like width."""
    if not len(optical) or not len(sonar):
        return JoinedDetections(optical, sonar)
    left, top, right, bottom = (optical.boxes - 0.5).T
    x, y = (left + right) / 2, (top + bottom) / 2
    port, centre, starboard = (camera.bearings_rad(np.column_stack([column, y])) for column in (left, x, right))
    high, low = (camera.elevations_rad(np.column_stack([x, row])) for row in (top, bottom))

    range_m, bearing_rad = fan.polar((sonar.boxes[:, :2] + sonar.boxes[:, 2:]) / 2)
    edges_rad = np.radians(settings.vertical_aperture_deg) * np.array([-0.5, 0, 0.5])
    # An echo may come from anywhere on an arc across the beam: its bottom, middle and top, as the camera has them.
    arcs = (range_m[:, None, None] * directions(bearing_rad[:, None], edges_rad)) @ mount[:3, :3].T + mount[:3, 3]
    bearings, elevations = np.arctan2(arcs[..., 1], arcs[..., 0]), np.arctan2(arcs[..., 2], np.hypot(*arcs.T[:2]).T)
    distance_m = np.linalg.norm(arcs[:, 1], axis=1)
    extent_m = (sonar.boxes[:, 2:] - sonar.boxes[:, :2]) / fan.px_per_m
    echo_width = np.hypot(*(extent_m * directions(bearing_rad)[:, :2]).T) / np.maximum(distance_m, 1e-6)

    width, tolerance = (port - starboard)[:, None], np.radians(settings.bearing_tolerance_deg)
    off_bearing = np.maximum(bearings.min(1) - centre[:, None], centre[:, None] - bearings.max(1))
    candidates = (
        (off_bearing <= tolerance + np.minimum(width, echo_width) / 4)
        & (low[:, None] <= elevations.max(1) + tolerance)
        & (high[:, None] >= elevations.min(1) - tolerance)
        & (np.maximum(width, echo_width) <= _MOST_WIDTH_RATIO * np.minimum(width, echo_width) + tolerance)
    )
    sure = candidates & (candidates.sum(1, keepdims=True) == 1) & (candidates.sum(0) == 1)
    matches = {int(row): Match(int(echo), float(distance_m[echo])) for row, echo in np.argwhere(sure)}
    unsure = {
        pair
        for rows in np.argwhere(candidates & ~sure).tolist()
        for pair in zip(("optical", "sonar"), rows, strict=True)
    }
    return JoinedDetections(optical, sonar, matches, frozenset(unsure))

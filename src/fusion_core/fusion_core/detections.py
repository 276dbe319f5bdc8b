"""The objects found in one frame set."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fusion_core.images.types import Array


@dataclass(frozen=True)
class Detections:
    """One row an object, best score first. Built with no arrays it is the empty value."""

    boxes: Array = field(default_factory=lambda: np.zeros((0, 4)))
    """Left, top, right and bottom, in the source pixels of the sensor named by `frame`."""
    scores: Array = field(default_factory=lambda: np.zeros(0))
    classes: Array = field(default_factory=lambda: np.zeros(0, int))
    """Indices into `labels`."""
    labels: tuple[str, ...] = ()
    frame: str = ""
    sensors: tuple[str, ...] = ()
    """Those that the detector was given."""
    tracks: Array | None = None
    bearings_rad: Array | None = None
    ranges_m: Array | None = None

    def __post_init__(self) -> None:
        given = self.scores, self.classes, self.tracks, self.bearings_rad, self.ranges_m
        columns = [column for column in given if column is not None]
        if self.boxes.shape != (len(self), 4) or any(column.shape != (len(self),) for column in columns):
            raise ValueError("boxes must be (N, 4) and every other array (N,)")
        if ((self.classes < 0) | (self.classes >= len(self.labels))).any():
            raise ValueError("each class must index `labels`")

    def __len__(self) -> int:
        return len(self.scores)

    def records(self) -> list[dict[str, Any]]:
        """As results.jsonl and the messages have them. What is not known is left out."""
        records = []
        for row in range(len(self)):
            record = {
                "label": self.labels[self.classes[row]],
                "score": round(float(self.scores[row]), 4),
                "box": [round(value, 2) for value in self.boxes[row].tolist()],
                "frame": self.frame,
            }
            if self.tracks is not None:
                record["track"] = int(self.tracks[row])
            if self.bearings_rad is not None:
                record["bearing_rad"] = round(float(self.bearings_rad[row]), 5)
            if self.ranges_m is not None:
                record["range_m"] = round(float(self.ranges_m[row]), 3)
            records.append(record)
        return records

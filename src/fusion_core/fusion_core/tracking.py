"""Stable ids for detections. It only adds ids: no box is dropped or moved.

An alpha-beta filter over all tracks at once. Kalman trackers from PyPI cost ten times as much a frame, a second at
start-up, and match by overlap, which loses small objects seen from a moving aircraft.
"""

import itertools
from collections.abc import Hashable, Iterator

import lap
import numpy as np

from fusion_core.detections import Detections
from fusion_core.images.types import Array

_MOST_MISSED_FRAMES = 15
_MOST_GRIDS = 4
_REACH = 1.5
"""How far from its predicted place an object may turn up, in units of its own size."""
_BOX_GAIN, _SPEED_GAIN = 0.7, 0.35
_TRACK = np.dtype([("box", float, 4), ("speed", float, 4), ("class", int), ("id", int), ("missed", int), ("hits", int)])


class Tracker:
    """Ids count up from 1 and are never given again."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        """Trackers that share `numbers` never give the same id."""
        self._numbers = numbers or itertools.count(1)
        self._context: Hashable = None
        self._by_grid: dict[Hashable, Array] = {}

    def update(self, detections: Detections, sequence: int, grid: Hashable = None) -> Array:
        """An id for each row. No track lasts across a change of `sequence` or of the labels.

        Each pixel `grid` has tracks of its own, so that one frame without the main camera does not end them.
        """
        if self._context != (sequence, detections.labels) or len(self._by_grid) > _MOST_GRIDS:
            self._context, self._by_grid = (sequence, detections.labels), {}
        for name, tracks in self._by_grid.items():
            tracks["box"] += tracks["speed"]
            tracks["missed"] += 1
            self._by_grid[name] = tracks[tracks["missed"] <= _MOST_MISSED_FRAMES]
        tracks = self._by_grid.get(grid, np.zeros(0, _TRACK))
        rows = _match(tracks, detections)
        if (unseen := rows < 0).any():
            fresh = np.zeros(unseen.sum(), _TRACK)
            fresh["box"], fresh["class"] = detections.boxes[unseen], detections.classes[unseen]
            fresh["id"] = list(itertools.islice(self._numbers, len(fresh)))
            rows[unseen] = len(tracks) + np.arange(len(fresh))
            tracks = np.concatenate([tracks, fresh])
        seen = tracks[rows]
        error, second = detections.boxes - seen["box"], (seen["hits"] == 1)[:, None]
        shift = (error + error[:, [2, 3, 0, 1]]) / 2 / np.maximum(seen["missed"], 1)[:, None]
        seen["box"] += np.where(second, 1, _BOX_GAIN) * error
        seen["speed"] += np.where(second, 0.8, _SPEED_GAIN) * shift
        seen["missed"], seen["hits"] = 0, seen["hits"] + 1
        tracks[rows] = seen
        self._by_grid[grid] = tracks
        return seen["id"].copy()


def _match(tracks: Array, detections: Detections) -> Array:
    """For each detection the row of its track, or -1."""
    if not len(tracks) or not len(detections):
        return np.full(len(detections), -1)
    boxes = detections.boxes
    size = np.sqrt(np.maximum(boxes[:, 2:] - boxes[:, :2], 1).prod(1))
    cost = np.sqrt(((tracks["box"][:, None] - boxes) ** 2).sum(2) / 2) / np.minimum(size, 4 * np.sqrt(size))
    allowed = (cost < _REACH) & (tracks["class"][:, None] == detections.classes)
    cost += (tracks["missed"][:, None] - 1) / _MOST_MISSED_FRAMES
    return lap.lapjv(np.where(allowed, cost, 100), extend_cost=True, cost_limit=_REACH + 1)[2].astype(int)

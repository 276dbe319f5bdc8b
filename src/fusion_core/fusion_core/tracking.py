"""Stable ids for detections, from motpy's Kalman tracker. It only adds ids: no box is dropped or moved."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from motpy import Detection, MultiObjectTracker
from scipy.optimize import linear_sum_assignment

from fusion_core.detections import Detections
from fusion_core.images.types import Array

_MOST_MISSED_FRAMES = 15
_MOST_GRIDS = 4
_REACH = 1.5
"""How far from its predicted place an object may turn up, in units of its own size."""


class Tracker:
    """Ids count up from 1 and are never given again."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._context: Hashable = None
        self._by_grid: dict[Hashable, _Tracks] = {}

    def update(self, detections: Detections, sequence: int, grid: Hashable = None) -> Array:
        """An id for each row. No track lasts across a change of `sequence` or of the labels.

        Each pixel `grid` has tracks of its own, so that one frame without the main camera does not end them.
        """
        if self._context != (sequence, detections.labels) or len(self._by_grid) > _MOST_GRIDS:
            self._context, self._by_grid = (sequence, detections.labels), {}
        if grid not in self._by_grid:
            self._by_grid[grid] = _Tracks(self._numbers)
        for other in self._by_grid.keys() - {grid}:
            self._by_grid[other].update(Detections())
        return self._by_grid[grid].update(detections)


class _Tracks:
    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._ids: dict[Any, int] = {}
        self._matched: dict[int, Any] = {}
        self._tracker = MultiObjectTracker(
            dt=1.0,
            model_spec={"order_pos": 1, "order_size": 0, "q_var_pos": 2.0, "r_var_pos": 4.0, "r_var_size": 20.0},
            matching_fn=self._match,
            tracker_kwargs={"max_staleness": _MOST_MISSED_FRAMES},
        )

    def update(self, detections: Detections) -> Array:
        boxes = detections.boxes.astype(float)
        self._tracker.step(
            [Detection(box, 1.0, int(index)) for box, index in zip(boxes, detections.classes, strict=True)]
        )
        fresh = [track for track in self._tracker.trackers if track not in self._ids]
        places = np.array([track.box() for track in fresh])
        for row in range(len(boxes)):
            if row not in self._matched:  # motpy has started a track on this box
                nearest = int(np.abs(places - boxes[row]).sum(1).argmin())
                places[nearest] = np.inf
                self._matched[row] = fresh[nearest]
                self._ids[fresh[nearest]] = next(self._numbers)
        ids = np.array([self._ids[self._matched[row]] for row in range(len(boxes))], int)
        self._ids = {track: self._ids[track] for track in self._tracker.trackers}
        return ids

    def _match(self, tracks: Sequence[Any], detections: Sequence[Any]) -> Array:
        """By distance, not overlap: seen from a moving aircraft, a small person never overlaps their last box."""
        self._matched = {}
        if not tracks or not detections:
            return np.zeros((0, 2), int)
        before, now = np.array([t.box() for t in tracks])[:, None], np.array([d.box for d in detections])[None]
        size = np.sqrt(np.maximum(now[..., 2:] - now[..., :2], 1).prod(-1))
        cost = np.linalg.norm(before - now, axis=-1) / (np.sqrt(2) * np.minimum(size, 4 * np.sqrt(size)))
        other_class = np.not_equal.outer([t.class_id for t in tracks], [d.class_id for d in detections])
        allowed = (cost < _REACH) & ~other_class
        cost = cost + np.array([t.staleness for t in tracks])[:, None] / _MOST_MISSED_FRAMES
        rows, columns = linear_sum_assignment(np.where(allowed, cost, _REACH + 1))
        pairs = np.column_stack([rows, columns])[allowed[rows, columns]]
        self._matched = {int(column): tracks[row] for row, column in pairs}
        return pairs

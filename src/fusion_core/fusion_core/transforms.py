"""Where sensors are mounted, from TF messages. It reads attributes only, so that bags need no ROS."""

from typing import Any

import cv2
import numpy as np

from fusion_core.images.types import Array

_MOST_FRAMES = 4096


def pose(rotation_vector: Any, position: Any) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(np.array(rotation_vector, float))[0], position
    return matrix


class Transforms:
    """The latest transform of each frame. A mounting does not move, so no history is kept."""

    def __init__(self) -> None:
        self._links: dict[str, Any] = {}

    def add(self, message: Any) -> None:
        for link in message.transforms:
            if (child := link.child_frame_id.lstrip("/")) in self._links or len(self._links) < _MOST_FRAMES:
                self._links[child] = link

    def between(self, target: str, source: str) -> Array | None:
        """The 4x4 map from `source`'s coordinates to `target`'s; None unless TF links the two."""
        above_target, above_source = self._ancestors(target), self._ancestors(source)
        common = next((frame for frame in above_source if frame in above_target), None)
        if common is None or source == target:
            return None
        found = np.linalg.inv(above_target[common]) @ above_source[common]
        return found if np.isfinite(found).all() else None

    def _ancestors(self, frame: str) -> dict[str, Array]:
        found = {(frame := frame.lstrip("/")): np.eye(4)}
        while (link := self._links.get(frame)) and (parent := link.header.frame_id.lstrip("/")) not in found:
            turn, shift = link.transform.rotation, link.transform.translation
            sine = np.linalg.norm(axis := np.array([turn.x, turn.y, turn.z]))
            step = pose(axis * 2 * np.arctan2(sine, turn.w) / max(sine, 1e-12), (shift.x, shift.y, shift.z))
            found[parent], frame = step @ found[frame], parent
        return found

"""From a detector's raw output to boxes."""

import cv2
import numpy as np

from fusion_core.images.types import Array, Size
from fusion_core.models.metadata import BoxLayout

MAX_DETECTIONS = 300
_MOST_CANDIDATES = 3000
_SAME_OBJECT_IOU = 0.55


def read_candidates(output: Array, layout: BoxLayout, input_size: Size, min_score: float) -> Array:
    """Rows of left, top, right, bottom in input pixels, score and class."""
    if layout == "anchors":
        likely = output[:, output[4:].max(0) >= min_score]
        rows = np.column_stack([likely[:4].T, likely[4:].max(0), likely[4:].argmax(0)])
    else:
        rows = output[output[:, 4] >= min_score].astype(float)
    if layout != "rows":
        centres, halves = rows[:, :2], rows[:, 2:4] / 2
        rows[:, :4] = np.hstack([centres - halves, centres + halves]) * (input_size * 2 if layout == "shares" else 1)
    return rows


def suppress(rows: Array) -> Array:
    """Non-maximum suppression within each class, best score first."""
    rows = rows[np.argsort(-rows[:, 4], kind="stable")[:_MOST_CANDIDATES]]
    rectangles = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles, rows[:, 4].tolist(), rows[:, 5].astype(int).tolist(), 0, _SAME_OBJECT_IOU
    )
    return rows[np.sort(np.array(kept, int))[:MAX_DETECTIONS]]

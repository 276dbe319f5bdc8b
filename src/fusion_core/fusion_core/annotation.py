"""Drawing detections, because rviz cannot."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2

from fusion_core.images.types import Image
from fusion_core.stages.side_by_side import Placement

# Okabe and Ito's colours, which stay apart for colour-blind viewers, as BGR.
_COLOURS = ((66, 228, 240), (167, 121, 204), (233, 180, 86), (0, 159, 230), (115, 158, 0), (0, 94, 213))
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    picture: Image, records: Sequence[Mapping[str, Any]], labels: Sequence[str], placement: Placement, caption: str
) -> Image:
    """A copy of the BGR picture with boxes, a line between the two boxes of a joined object, and a corner caption."""
    canvas = picture.copy()
    zoom = max(1.0, min(canvas.shape[:2]) / 640)

    def draw_box(record: Mapping[str, Any], colour: tuple[int, int, int]) -> list[int]:
        scale, edge = placement[record["frame"]]
        box = [round(value * scale) + shift for value, shift in zip(record["box"], (edge, 0) * 2, strict=True)]
        cv2.rectangle(canvas, box[:2], box[2:], colour, round(1.4 * zoom))
        return box

    for record in reversed(records):
        colour = _COLOURS[labels.index(record["label"]) % len(_COLOURS)]
        left, top, right, bottom = draw_box(record, colour)
        if "partner" in record:
            other = draw_box(record["partner"], colour)
            ends = (right, (top + bottom) // 2), (other[0], (other[1] + other[3]) // 2)
            cv2.line(canvas, *ends, colour, round(zoom), cv2.LINE_AA)
        track = f" #{record['track']}" if "track" in record else ""
        distance = f", {record['range_m']:.1f} m" if "range_m" in record else ""
        _tag(canvas, f"{record['label']}{track} {record['score']:.2f}{distance}", (left, top), colour, zoom)
    _tag(canvas, caption, (0, 0), (220, 220, 220), zoom)
    return canvas


def _tag(canvas: Image, text: str, corner: tuple[int, int], colour: tuple[int, int, int], zoom: float) -> None:
    """Dark text on a patch whose bottom left is at `corner`, moved as needed to stay on the canvas."""
    scale, thickness = 0.4 * zoom, round(zoom)
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, thickness)
    left, bottom = max(0, min(corner[0], canvas.shape[1] - width - 4)), max(corner[1], height + descent + 1)
    cv2.rectangle(canvas, (left, bottom - height - descent - 1), (left + width + 3, bottom), colour, cv2.FILLED)
    cv2.putText(canvas, text, (left + 2, bottom - descent), _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)

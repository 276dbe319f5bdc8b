"""Drawing detections, because rviz cannot."""

import cv2

from fusion_core.detections import Detections
from fusion_core.frames import FrameSet
from fusion_core.images.types import Image

# Okabe and Ito's colours, which stay apart for colour-blind viewers, as BGR.
_COLOURS = ((66, 228, 240), (167, 121, 204), (233, 180, 86), (0, 159, 230), (115, 158, 0), (0, 94, 213))
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(picture: Image, detections: Detections, frames: FrameSet) -> Image:
    """A copy of the BGR picture with boxes, and a corner caption that names the sensors in use."""
    canvas = picture.copy()
    zoom = max(1.0, max(canvas.shape[:2]) / 960)
    for row, record in reversed(list(enumerate(detections.records()))):
        colour = _COLOURS[detections.classes[row] % len(_COLOURS)]
        left, top, right, bottom = (round(value) for value in record["box"])
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, round(1.4 * zoom))
        track = f" #{record['track']}" if "track" in record else ""
        _tag(canvas, f"{record['label']}{track} {record['score']:.2f}", (left, top), colour, zoom)
    caption = " + ".join(frames.frames) if len(frames.frames) > 1 else f"{frames.main_sensor} only"
    _tag(canvas, caption, (0, 0), (220, 220, 220), zoom)
    return canvas


def _tag(canvas: Image, text: str, corner: tuple[int, int], colour: tuple[int, int, int], zoom: float) -> None:
    """Dark text on a patch whose bottom left is at `corner`, moved as needed to stay on the canvas."""
    scale, thickness = 0.4 * zoom, round(zoom)
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, thickness)
    left, bottom = max(0, min(corner[0], canvas.shape[1] - width - 4)), max(corner[1], height + descent + 1)
    cv2.rectangle(canvas, (left, bottom - height - descent - 1), (left + width + 3, bottom), colour, cv2.FILLED)
    cv2.putText(canvas, text, (left + 2, bottom - descent), _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)

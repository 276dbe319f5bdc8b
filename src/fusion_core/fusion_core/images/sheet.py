"""Captioned pictures in rows, to look at."""

from collections.abc import Iterable

import cv2
import numpy as np

from fusion_core.images.types import Image, Size, size_of

_CAPTION_PX = 20


def _cell(picture: Image, caption: str, size: Size) -> Image:
    scale = np.min(np.divide(size, size_of(picture)))
    width, height = (max(1, int(side * scale)) for side in size_of(picture))
    cell = np.zeros((size[1] + _CAPTION_PX, size[0] + 2, 3), np.uint8)
    cell[_CAPTION_PX:][:height, :width] = np.atleast_3d(
        cv2.resize(picture, (width, height), None, 0, 0, cv2.INTER_AREA)
    )
    text = caption.encode("ascii", "replace").decode()
    cv2.putText(cell, text, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
    return cell


def contact_sheet(rows: Iterable[Iterable[tuple[Image, str]]], cell_size: Size) -> Image:
    blank = np.zeros((cell_size[1] + _CAPTION_PX, 1, 3), np.uint8)
    strips = [np.hstack([*(_cell(*cell, cell_size) for cell in row), blank]) for row in rows] or [blank]
    width = max(strip.shape[1] for strip in strips)
    return np.vstack([np.pad(strip, ((0, 0), (0, width - strip.shape[1]), (0, 0))) for strip in strips])

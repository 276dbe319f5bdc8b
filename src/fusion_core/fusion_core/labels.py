"""Writing boxes as a data set's labels."""

from pathlib import Path

import numpy as np

from fusion_core.files import write_atomically
from fusion_core.images.types import Array, Size


def write_labels(split: Path, name: str, boxes: Array, size: Size = (1, 1)) -> None:
    """In YOLO's form, from rows of class, left, top, right and bottom in a picture of `size`."""
    low, high = boxes[:, 1:3] / size, boxes[:, 3:] / size
    rows = np.column_stack([boxes[:, 0], (low + high) / 2, high - low])
    lines = (f"{index:.0f} {' '.join(f'{value:.5f}' for value in box)}\n" for index, *box in rows)
    write_atomically(split / "labels" / f"{name}.txt", "".join(lines).encode())

"""The street written out as a recording, with its true boxes."""

from pathlib import Path

import cv2

from fusion_core.files import write_atomically
from fusion_core.images.codecs import write_image
from fusion_core.simulation.street import HEIGHT, WIDTH, shots


def write_street(folder: Path, count: int, seed: int = 0) -> None:
    """`visible`, `thermal` and YOLO `labels`. Each picture is captioned as simulated."""
    for number, shot in enumerate(shots(count, seed)):
        for sensor, picture in (("visible", shot.visible), ("thermal", shot.thermal)):
            cv2.putText(
                picture, "SIMULATED", (WIDTH - 100, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (200,) * 3, 1, cv2.LINE_AA
            )
            write_image(folder / sensor / f"{number:05d}.jpg", picture)
        corners = shot.boxes[:, 1:].reshape(-1, 2, 2) / (WIDTH, HEIGHT)
        lines = (
            f"{int(index)} " + " ".join(f"{value:.5f}" for value in (*(low + high) / 2, *(high - low))) + "\n"
            for index, (low, high) in zip(shot.boxes[:, 0], corners, strict=True)
        )
        write_atomically(folder / "labels" / f"{number:05d}.txt", "".join(lines).encode())

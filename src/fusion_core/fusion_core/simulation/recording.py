"""Each rig's simulated scene, as frames and written out as a recording."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from fusion_core.images.codecs import write_image
from fusion_core.images.levels import luminance
from fusion_core.images.types import Image, Size
from fusion_core.labels import write_labels
from fusion_core.polarization.mosaic import split
from fusion_core.polarization.settings import SONY_LAYOUT
from fusion_core.rig_settings import RigSettings, load_rig
from fusion_core.sensors import ANGLES, family_of
from fusion_core.settings import save_settings
from fusion_core.simulation import harbour
from fusion_core.simulation.polarized import expose_mosaic
from fusion_core.simulation.street import HEIGHT, WIDTH, Shot, shots

HARBOUR_GEOMETRY = {
    "sensors.optical.field_of_view_deg": harbour.FIELD_OF_VIEW_DEG,
    "sonar.position_m": harbour.SONAR_POSITION_M,
    "sonar.min_range_m": float(harbour.RANGES_M[0]),
    "sonar.max_range_m": float(harbour.RANGES_M[-1]),
}
_GLOSS_BY_WARMTH = ((14, 46, 66, 72, 110, 190), (0.2, 0.02, 0.08, 0.25, 0.45, 0.03))
"""On the street a surface's warmth tells its material: sky, grass, paving, asphalt, paint and clothes."""


def street_mosaic(shot: Shot, seed: int = 0, size: Size = (2 * WIDTH, 2 * HEIGHT)) -> Image:
    cells = size[0] // 2, size[1] // 2
    light = cv2.resize(luminance(shot.visible), cells) / 255
    dolp = np.interp(cv2.resize(cv2.medianBlur(shot.thermal, 5), cells), *_GLOSS_BY_WARMTH)
    return expose_mosaic(np.random.default_rng(seed), light**0.8 * 0.7, dolp, 3 * dolp)


def simulated_frames(sensors: Sequence[str], count: int, size: Size | None = None) -> Iterator[dict[str, Image]]:
    """`size` is that of every sensor but a sonar."""
    family, form = family_of(sensors)
    made: dict[str, Image]
    scenes: Iterator[harbour.Dive | Shot] = harbour.dives(count) if family == "underwater" else shots(count)
    for number, scene in enumerate(scenes):
        if isinstance(scene, harbour.Dive):
            made = {"optical": scene.optical, "sonar": scene.sonar}
        elif form == ("mosaic",):
            made = {"mosaic": street_mosaic(scene, number, size or (2 * WIDTH, 2 * HEIGHT))}
        elif family == "polarization":
            planes = split(street_mosaic(scene, number), SONY_LAYOUT)
            made = {name: planes[angle] for name, angle in ANGLES.items()} | {"s0": planes[0], "dolp": scene.thermal}
        else:
            made = {"visible": scene.visible, "thermal": scene.thermal}
        yield {s: cv2.resize(made[s], size) if size and s not in ("sonar", "mosaic") else made[s] for s in sensors}


def _caption(picture: Image, level: int = 200) -> None:
    place = picture.shape[1] - 100, 20
    cv2.putText(picture, "SIMULATED", place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (level,) * 3, 1, cv2.LINE_AA)


def write_street(folder: Path, count: int, seed: int = 0, polarized: bool = False) -> None:
    """`visible` and `thermal`, or `mosaic`, and YOLO `labels`. Each picture is captioned as simulated."""
    for number, shot in enumerate(shots(count, seed)):
        _caption(shot.visible)
        _caption(shot.thermal, 0)
        if polarized:
            write_image(folder / "mosaic" / f"{number:05d}.png", street_mosaic(shot, seed + number))
        for sensor in () if polarized else ("visible", "thermal"):
            write_image(folder / sensor / f"{number:05d}.jpg", getattr(shot, sensor))
        write_labels(folder, f"{number:05d}", shot.boxes, (WIDTH, HEIGHT))


def harbour_rig() -> RigSettings:
    return load_rig("underwater").changed(HARBOUR_GEOMETRY)


def write_harbour(folder: Path, count: int, seed: int = 0) -> None:
    """`optical`, `sonar`, and a rig.yaml with their geometry."""
    for number, dive in enumerate(harbour.dives(count, seed)):
        _caption(dive.optical)
        for sensor in ("optical", "sonar"):
            write_image(folder / sensor / f"{number:05d}.png", getattr(dive, sensor))
    save_settings(harbour_rig(), folder / "rig.yaml")

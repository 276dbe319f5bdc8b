"""A data set on disk: ROOT/SPLIT/SENSOR/NAME.ext, with boxes in ROOT/SPLIT/labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import to_picture
from fusion_core.images.types import Image, Size, size_of
from fusion_core.polarization.settings import PolarizationSettings
from fusion_core.preparation import make_preparer
from fusion_core.rig_settings import RigSettings, load_rig
from fusion_core.sensors import FORMS, STOKES_PICTURES
from fusion_core.sources.listing import group_images, pairing_key
from fusion_training.data.labels import Boxes, read_labels

TIMES_OF_DAY = {"day": r"\d+D|0_\d+_\d+_\d_\d+", "night": r"\d+N|1_\d+_\d+_\d_\d+"}
"""How the names of MSRS and HIT-UAV say when a frame was taken."""


@dataclass(frozen=True)
class Example:
    name: str
    files: dict[str, Path]
    boxes: Boxes | None = None
    """None where the frame has no label file; an empty file means an empty scene."""

    wanted: tuple[str, ...] = ()
    """Where the files are a mosaic or four angles: which of S0 and DoLP to make of them."""
    polarization: PolarizationSettings = field(default_factory=PolarizationSettings)

    def pictures(self) -> dict[str, Image]:
        if self.wanted:
            values = {"sensors": dict.fromkeys(self.files), "polarization": self.polarization}
            preparer = make_preparer(RigSettings.model_validate(values))
            try:
                frames = preparer(FrameSet({sensor: Frame.from_file(path) for sensor, path in self.files.items()}))
            except FusionError as error:
                raise FusionError(f"{self.name}: {error}") from None
            return {name: frames.picture(name) for name in self.wanted if name in frames.picture_names}
        return {sensor: to_picture(read_image(path), sensor) for sensor, path in self.files.items()}


def locate(path: Path) -> Path:
    """`path` itself, or else the same path under $FUSION_DATA."""
    candidates = [path, *([Path(root) / path] if (root := os.environ.get("FUSION_DATA")) else [])]
    for candidate in candidates:
        if candidate.is_dir():
            return candidate
    raise FusionError(f"no data folder at {' or '.join(map(str, candidates))}; FUSION_DATA names the data's root")


def list_examples(split: Path, sensors: Sequence[str]) -> list[Example]:
    """S0 and DoLP may be stored as such, or as what the camera wrote, which the set's rig.yaml may describe."""
    if groups := group_images(split, sensors):
        return [Example(name, files) for name, files in groups.items()]
    for form in FORMS["polarization"][:2] if set(sensors) <= set(STOKES_PICTURES) else ():
        if groups := group_images(split, form):
            own = split.resolve().parent / "rig.yaml"
            settings = load_rig(own if own.exists() else "polarization").polarization
            return [Example(name, files, None, tuple(sensors), settings) for name, files in groups.items()]
    raise FusionError(f"{split} has no images in a subfolder called {' or '.join(sensors)}")


def list_complete(split: Path, sensors: Sequence[str]) -> list[Example]:
    """The frames that every sensor recorded."""
    examples = [
        example for example in list_examples(split, sensors) if len(example.wanted or example.files) == len(sensors)
    ]
    if not examples:
        raise FusionError(f"no {' and '.join(sensors)} images share a name in {split}")
    return examples


def read_split_labels(split: Path, examples: Sequence[Example], classes: Sequence[str]) -> dict[str, Boxes]:
    by_key = {pairing_key(example.name): example for example in examples}

    def image_size(key: str) -> Size | None:
        return size_of(read_image(next(iter(by_key[key].files.values())))) if key in by_key else None

    return read_labels(split, classes, image_size)


def list_labelled(split: Path, sensors: Sequence[str], classes: Sequence[str]) -> list[Example]:
    """The frames that have labels. An unlabelled frame is left out, never taken for an empty scene."""
    examples = list_examples(split, sensors)
    labels = read_split_labels(split, examples, classes)
    labelled = [replace(e, boxes=labels[key]) for e in examples if (key := pairing_key(e.name)) in labels]
    if not labelled:
        raise FusionError(f"no image in {split} has labels")
    return labelled


def recorded_sensors(split: Path) -> list[str]:
    """The pictures that a split's folders give, for whichever family of rigs it belongs to."""
    for family, forms in FORMS.items():
        for form in forms:
            recorded = {sensor for files in group_images(split, form).values() for sensor in files}
            if recorded and family == "polarization" and form != STOKES_PICTURES:
                return list(STOKES_PICTURES)
            if recorded:
                return [sensor for sensor in form if sensor in recorded]
    raise FusionError(f"{split} has no images in a subfolder named for a sensor, such as visible, optical or mosaic")

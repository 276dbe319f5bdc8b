"""A data set on disk: ROOT/SPLIT/SENSOR/NAME.ext, with boxes in ROOT/SPLIT/labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import to_picture
from fusion_core.images.types import Image, Size, size_of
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

    def pictures(self) -> dict[str, Image]:
        return {sensor: to_picture(read_image(path), sensor) for sensor, path in self.files.items()}


def locate(path: Path) -> Path:
    """`path` itself, or else the same path under $FUSION_DATA."""
    candidates = [path, *([Path(root) / path] if (root := os.environ.get("FUSION_DATA")) else [])]
    for candidate in candidates:
        if candidate.is_dir():
            return candidate
    raise FusionError(f"no data folder at {' or '.join(map(str, candidates))}; FUSION_DATA names the data's root")


def list_examples(split: Path, sensors: Sequence[str]) -> list[Example]:
    groups = group_images(split, sensors)
    if not groups:
        raise FusionError(f"{split} has no images in a subfolder called {' or '.join(sensors)}")
    return [Example(next(iter(files.values())).stem, files) for files in groups]


def list_complete(split: Path, sensors: Sequence[str]) -> list[Example]:
    """The frames that every sensor recorded."""
    examples = [example for example in list_examples(split, sensors) if len(example.files) == len(sensors)]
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
    labelled = [Example(e.name, e.files, labels[key]) for e in examples if (key := pairing_key(e.name)) in labels]
    if not labelled:
        raise FusionError(f"no image in {split} has labels")
    return labelled

"""Making one labelled data set from another, frame by frame."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from fusion_core.images.codecs import write_image
from fusion_core.images.types import Image
from fusion_core.sources.listing import find_subfolder
from fusion_training.data.classes import SPLITS, find_splits, read_classes, write_classes
from fusion_training.data.layout import list_examples

Derive = Callable[[np.random.Generator, Image], dict[str, Image]]


def derive_set(root: Path, sensor: str, out: Path, derive: Derive, seed: int) -> Iterator[None]:
    """Each picture of `sensor` becomes what `derive` makes of it, under the same name, split and labels."""
    for name, split in find_splits(root).items():
        for number, example in enumerate(list_examples(split, [sensor])):
            rng = np.random.default_rng([seed, SPLITS.index(name), number])
            for folder, picture in derive(rng, example.pictures()[sensor]).items():
                write_image(out / name / folder / f"{example.name}.png", picture)
            yield
        if labels := find_subfolder(split, "labels"):
            shutil.copytree(labels, out / name / "labels", copy_function=shutil.copyfile)
    if classes := read_classes(root):
        write_classes(out, classes)

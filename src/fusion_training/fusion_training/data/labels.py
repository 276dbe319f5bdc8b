"""Box labels in YOLO, COCO or VOC form, read into one shape."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from defusedxml import ElementTree

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Size
from fusion_core.settings import suggest
from fusion_core.sources.listing import find_subfolder, index_files, pairing_key
from fusion_training.data.classes import class_index

Boxes = Array
"""One row a box: class index, then left, top, right and bottom as shares of the image's size."""
_Row = list[float]


def read_labels(split: Path, classes: Sequence[str], size_of: Callable[[str], Size | None]) -> dict[str, Boxes]:
    """The boxes under `split/labels`, by pairing key. `size_of` gives a key's image size where a file omits it."""
    folder = find_subfolder(split, "labels")
    if folder is None:
        raise FusionError(f"{split} has no labels folder")
    found: dict[str, Boxes] = {}
    for suffix, reader in ((".txt", _read_yolo), (".xml", _read_voc), (".json", _read_coco)):
        for path in index_files(folder, {suffix}).values():
            if path.name.casefold() == "classes.txt":
                continue
            try:
                labelled = reader(path, classes, size_of)
            except KeyError as error:
                raise FusionError(f"{path}: {error} is missing") from None
            except (ValueError, TypeError, ZeroDivisionError, SyntaxError) as error:
                raise FusionError(f"{path}: {error}") from None
            for key, rows in labelled.items():
                if key in found:
                    raise FusionError(f"{path}: frame '{key}' is labelled in two files")
                found[key] = np.array(rows, np.float32).reshape(-1, 5)
    return found


def _class_index(name: str, classes: Sequence[str]) -> int:
    if (index := class_index(name, classes)) is None:
        raise ValueError(f"unknown class '{name}'; {suggest(name, classes)}, or list yours in classes.txt")
    return index


def _read_yolo(path: Path, classes: Sequence[str], _: object) -> dict[str, list[_Row]]:
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not (fields := line.partition("#")[0].split()):
            continue
        try:
            index, x, y, width, height = map(float, fields)
        except ValueError:
            raise ValueError(f"line {number} is not 'class x y width height': {line.strip()[:80]!r}") from None
        if index not in range(len(classes)):
            raise ValueError(f"line {number} has class {fields[0]}, but the classes are 0 to {len(classes) - 1}")
        rows.append([index, x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    return {pairing_key(path.stem): rows}


def _scaled(index: int, corners: Sequence[float], size: Size | None) -> _Row:
    if size is None:
        raise ValueError("it gives no image size, and its image is missing")
    return [index, *(value / side for value, side in zip(corners, size * 2, strict=True))]


def _read_voc(path: Path, classes: Sequence[str], size_of: Callable[[str], Size | None]) -> dict[str, list[_Row]]:
    root: Any = ElementTree.parse(path).getroot()
    key = pairing_key(path.stem)
    width, height = (int(float(root.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
    size = (width, height) if width and height else size_of(key)
    rows = []
    for item in root.findall("object"):
        corners = [item.findtext(f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")]
        if None in corners:
            raise ValueError("an object's bndbox lacks xmin, ymin, xmax or ymax")
        rows.append(_scaled(_class_index(item.findtext("name", ""), classes), list(map(float, corners)), size))
    return {key: rows}


def _read_coco(path: Path, classes: Sequence[str], _: object) -> dict[str, list[_Row]]:
    coco: dict[str, Any] = json.loads(path.read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    images = {image["id"]: image for image in coco["images"]}
    keys = {i: pairing_key(Path(image["file_name"].replace("\\", "/")).stem) for i, image in images.items()}
    labelled: dict[str, list[_Row]] = {key: [] for key in keys.values()}
    for box in coco["annotations"]:
        if box.get("iscrowd"):
            continue
        image, (x, y, width, height) = images[box["image_id"]], box["bbox"]
        index = _class_index(names[box["category_id"]], classes)
        size = image["width"], image["height"]
        labelled[keys[box["image_id"]]].append(_scaled(index, (x, y, x + width, y + height), size))
    return labelled

"""A data set's class names, from wherever its labelling tool left them."""

from collections.abc import Sequence
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.files import write_atomically
from fusion_core.settings import read_yaml
from fusion_core.sources.listing import find_subfolder, visible_entries

SPLITS = ("train", "val", "test")
_FILE_NAMES = ("classes.txt", "obj.names", "data.yaml")


def find_splits(root: Path) -> dict[str, Path]:
    splits = {name: split for name in SPLITS if (split := find_subfolder(root, name))}
    if not splits:
        raise FusionError(f"{root} has no subfolder called {' or '.join(SPLITS)}")
    return splits


def class_index(name: str, classes: Sequence[str]) -> int | None:
    """Letter case does not tell classes apart."""
    return next((i for i, known in enumerate(classes) if known.casefold() == name.strip().casefold()), None)


def read_classes(root: Path) -> list[str] | None:
    """In the order of YOLO's class numbers; None if no file in the root, a split or its labels names them."""
    splits = [split for name in SPLITS if (split := find_subfolder(root, name))]
    folders = [root, *splits, *filter(None, (find_subfolder(split, "labels") for split in splits))]
    lists = {p: _read(p) for folder in folders for p in visible_entries(folder) if p.name.casefold() in _FILE_NAMES}
    if not lists:
        return None
    longest = max(lists, key=lambda path: len(lists[path]))  # labelImg adds classes as it meets them
    for path, names in lists.items():
        if [class_index(name, lists[longest]) for name in names] != list(range(len(names))):
            raise FusionError(f"{path} must name each class once, in the same order as {longest}")
    return lists[longest]


def write_classes(root: Path, names: Sequence[str]) -> None:
    write_atomically(root / "classes.txt", "\n".join(names).encode())


def _read(path: Path) -> list[str]:
    try:
        if path.suffix.lower() == ".yaml":
            names = read_yaml(path)["names"]
            lines = [str(names[index]) for index in range(len(names))]
        else:
            lines = [line.strip() for line in path.read_text("utf-8-sig").strip().splitlines()]
    except UnicodeDecodeError:
        raise FusionError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (KeyError, TypeError):
        raise FusionError(f"{path} needs `names`, with one for each class number from 0") from None
    if not lines or "" in lines:
        raise FusionError(f"{path} must name one class on each line, with no empty line between")
    return lines

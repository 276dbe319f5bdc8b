"""What is made from the finished table: the contact sheet and the class folders."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import to_picture
from fusion_core.images.sheet import contact_sheet
from fusion_core.images.types import Image
from fusion_core.sources.walk import LINKS_MARK
from fusion_core.triage.table import UNREADABLE, Row

_SHOWN = 4
"""Of each class's surest images, and as many of its least sure."""


def summarize(rows: Iterable[Row], labels: Sequence[str]) -> tuple[Counter[str], Image]:
    """How many images each class has, and a sheet with a row for each."""
    counts = Counter[str]()
    ranked: dict[str, list[tuple[float, Path]]] = defaultdict(list)
    for row in rows:
        counts[row.label if row.scores else UNREADABLE] += 1
        if row.scores:
            insort(kept := ranked[row.label], (-max(row.scores), row.path))
            del kept[_SHOWN:-_SHOWN]

    def cells(label: str) -> Iterable[tuple[Image, str]]:
        for score, path in ranked[label]:
            with suppress(FusionError):
                yield to_picture(read_image(path), "visible"), f"{label} {-score:.2f} {path.name}"

    return counts, contact_sheet([cells(label) for label in labels if counts[label]], (280, 210))


def check_link_folder(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / LINKS_MARK).exists():
        raise FusionError(f"{folder} holds other files; give --link a new folder")


def link(rows: Iterable[Row], root: Path, folder: Path, labels: Sequence[str]) -> None:
    """FOLDER/CLASS/PATH becomes a symbolic link to each image. Only earlier links into `root` are removed."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / LINKS_MARK).touch()
    for earlier in (path for label in labels for path in (folder / label).rglob("*")):
        if earlier.is_symlink() and earlier.readlink().is_relative_to(root):
            earlier.unlink()
    for row in rows:
        if row.scores:
            place = folder / row.label / row.path.relative_to(root)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(row.path)

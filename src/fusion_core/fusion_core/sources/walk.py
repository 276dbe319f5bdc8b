"""Every image below a folder."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from natsort import natsorted

from fusion_core.images.codecs import IMAGE_SUFFIXES

LINKS_MARK = ".triage-links"
"""A folder that holds this file was made by `--link`, and is not part of the archive."""
_UNSUPPORTED_SUFFIXES = {".heic", ".heif", ".avif", ".gif", ".jp2", ".jxl"}
_UNSUPPORTED_SUFFIXES |= {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}
"""Tried too, so that none is passed over without a row."""


def images_below(root: Path, leave_out: Collection[Path] = ()) -> Iterator[Path]:
    """In natural order, and also each folder that cannot be listed. Linked folders are followed, each once."""
    seen, pending, suffixes = set(), [root], IMAGE_SUFFIXES | _UNSUPPORTED_SUFFIXES
    while pending:
        folder = pending.pop()
        try:
            status = folder.stat()
            with os.scandir(folder) as entries:
                is_folder = {entry.name: os.path.isdir(entry) for entry in entries}  # noqa: PTH112 (never raises)
        except OSError:
            yield folder
            continue
        if (status.st_dev, status.st_ino) in seen or LINKS_MARK in is_folder:
            continue
        seen.add((status.st_dev, status.st_ino))
        names = natsorted(name for name in is_folder if not name.startswith("."))
        pending += [folder / name for name in reversed(names) if is_folder[name]]
        files = (folder / name for name in names if not is_folder[name])
        yield from (path for path in files if path.suffix.lower() in suffixes and path not in leave_out)

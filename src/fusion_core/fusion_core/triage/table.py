"""The CSV, which is also what an interrupted run resumes from."""

import csv
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from fusion_core.errors import FusionError
from fusion_core.files import replacing, write_atomically

UNREADABLE = "unreadable"


class Row(NamedTuple):
    path: Path
    label: str
    """A class, or `unreadable: ` and why."""
    scores: Sequence[float] = ()


def _stamp(path: Path) -> str:
    """Changes when the file is edited, or another takes its place."""
    with suppress(OSError):
        status = path.stat()
        return f"{zlib.crc32(bytes(path)):x} {status.st_size:x} {status.st_mtime_ns:x}"
    return ""


class Table:
    """A hidden file beside the CSV holds its folder and model, and a stamp for each row."""

    def __init__(self, path: Path, root: Path, labels: Sequence[str]) -> None:
        self._path, self._root, self._labels = path, root, labels
        self._origin = path.with_name(f".{path.name}.origin")

    def begin(self, model_digest: str, overwrite: bool) -> set[str]:
        """Keeps the whole rows of an earlier run whose files have not changed since, and returns their paths."""
        origin = json.dumps({"folder": str(self._root), "model": model_digest})
        first, *stamps = self._origin.read_text().split("\n") if self._origin.exists() else [""]
        resuming = self._path.exists() and not overwrite
        if resuming and first != origin:
            raise FusionError(f"{self._path} is not from this folder and model; choose another, or pass --overwrite")
        known, done = set(stamps), {}
        with replacing(self._path) as partial, self._open(partial, "w") as stream:
            csv.writer(stream).writerow(["path", "label", *self._labels])
            for row in self.rows() if resuming else ():
                if row.scores and (stamp := _stamp(row.path)) and stamp in known:
                    self._write(stream, [row])
                    done[str(row.path)] = stamp
            write_atomically(self._origin, "\n".join([origin, *done.values()]).encode())
        return set(done)

    def append(self, rows: Sequence[Row]) -> None:
        with self._open(self._path, "a") as stream, self._origin.open("a") as stamps:
            self._write(stream, rows)
            stamps.writelines(f"\n{_stamp(row.path)}" for row in rows)

    def rows(self) -> Iterator[Row]:
        with self._open(self._path, "r") as stream:
            for cells in csv.reader(line for line in stream if line.endswith(("\n", "\r"))):
                if len(cells) == 2 + len(self._labels) and cells[1] != "label":
                    try:
                        yield Row(self._root / cells[0], cells[1], [float(cell) for cell in cells[2:] if cell])
                    except ValueError as error:
                        raise FusionError(f"{self._path} was edited ({error}); pass --overwrite") from None

    def _write(self, stream: TextIO, rows: Iterable[Row]) -> None:
        for path, label, scores in rows:
            name = path.relative_to(self._root).as_posix()
            text = name if name[0].isalnum() else f"./{name}"  # a spreadsheet would run =, +, - and @
            numbers: Sequence[object] = [round(score, 4) for score in scores] or [""] * len(self._labels)
            csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerow([text, label, *numbers])

    @staticmethod
    def _open(path: Path, mode: str) -> TextIO:
        stream: TextIO = path.open(mode, encoding="utf-8", errors="surrogateescape", newline="")  # type: ignore[assignment]
        return stream

"""The CSV, which is also what an interrupted run resumes from."""

import csv
import json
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


class Table:
    def __init__(self, path: Path, root: Path, labels: Sequence[str]) -> None:
        self._path, self._root, self._labels = path, root, labels
        self._origin = path.with_name(f".{path.name}.origin")

    def begin(self, model_digest: str, overwrite: bool) -> set[str]:
        """Keeps the whole rows of an earlier run whose files have not changed since, and returns their paths."""
        origin = json.dumps({"folder": str(self._root), "model": model_digest}).encode()
        resuming = self._path.exists() and not overwrite
        if resuming and not (self._origin.exists() and self._origin.read_bytes() == origin):
            raise FusionError(f"{self._path} is not from this folder and model; choose another, or pass --overwrite")
        written_ns = self._path.stat().st_mtime_ns if resuming else 0
        done = set()
        with replacing(self._path) as partial, self._open(partial, "w") as stream:
            csv.writer(stream).writerow(["path", "label", *self._labels])
            for row in self.rows() if resuming else ():
                with suppress(OSError):
                    if row.scores and row.path.stat().st_ctime_ns <= written_ns:
                        self._write(stream, [row])
                        done.add(str(row.path))
        write_atomically(self._origin, origin)
        return done

    def append(self, rows: Iterable[Row]) -> None:
        with self._open(self._path, "a") as stream:
            self._write(stream, rows)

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

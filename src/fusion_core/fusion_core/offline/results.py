"""A run's folder: whose it is, and results.jsonl, which never holds half a line."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fusion_core.errors import FusionError
from fusion_core.files import write_atomically

RESULTS = "results.jsonl"
ESTIMATED_ALIGNMENT = "estimated_alignment.yaml"
_ORIGIN = "fusion_run.json"
_OUTPUTS = ("fused", "annotated", "stokes", RESULTS, "report.html")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._results = path, path / RESULTS

    def claim(self, recording: Path, origin: dict[str, Any], overwrite: bool, resume: bool) -> None:
        """`origin` is all that decides the results. A run resumes only what it would itself have written."""
        earlier = [self.path / name for name in _OUTPUTS if (self.path / name).exists()]
        described, stored = json.dumps(origin, indent=1).encode(), self.path / _ORIGIN
        if earlier and not (stored.exists() or self._results.exists()):
            raise FusionError(f"{earlier[0]} is not from `fusion run`, and is never replaced; choose another folder")
        if earlier and resume:
            if not stored.exists() or stored.read_bytes() != described:
                raise FusionError(f"{self.path} is from another input or other settings, so it cannot be resumed")
            return
        if earlier and not overwrite:
            cure = "choose another folder, or pass --resume or --overwrite"
            raise FusionError(f"{self.path} already holds {earlier[0].name}; {cure}")
        for path in earlier:
            if recording.resolve().is_relative_to(path.resolve()):
                raise FusionError(f"overwriting {path} would delete the input; choose another folder")
        for path in earlier:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        write_atomically(stored, described)

    def finished(self) -> Iterator[dict[str, Any]]:
        """The records so far. What a power cut left of a last line is cut off."""
        if self._results.exists():
            with self._results.open("r+b") as lines:
                while (line := lines.readline()).endswith(b"\n"):
                    try:
                        yield json.loads(line)
                    except ValueError:
                        raise FusionError(f"{self._results} was edited or damaged; pass --overwrite") from None
                lines.truncate(lines.tell() - len(line))

    def append(self, record: dict[str, Any]) -> None:
        line = json.dumps(record).encode() + b"\n"
        with self._results.open("ab", buffering=0) as lines:
            end = lines.tell()
            if lines.write(line) < len(line):
                lines.truncate(end)
                raise FusionError(f"{self._results} cannot be written in full; make room, then pass --resume")

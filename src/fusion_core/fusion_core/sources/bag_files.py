"""The messages in a bag of any storage, whole or cut short."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2

from fusion_core.errors import FusionError
from fusion_core.sources.listing import visible_entries
from fusion_core.sources.salvage import Stored, scan

_ROS1_SUFFIXES = (".bag", ".active")
_ROS2_SUFFIXES = (".mcap", ".db3")


def storage_files(path: Path) -> list[Path]:
    """Empty unless `path` is a bag. A recorder that was killed leaves its folder without metadata.yaml."""
    if path.is_file():
        return [path] if path.suffix in _ROS1_SUFFIXES + _ROS2_SUFFIXES else []
    return [entry for entry in visible_entries(path) if entry.suffix in _ROS2_SUFFIXES]


class BagFiles:
    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        self._path, self._report = path, report
        self.is_ros1 = path.is_file() and path.suffix in _ROS1_SUFFIXES
        self.counts: Counter[tuple[str, str]] = Counter()
        """By topic and type."""
        self._is_whole = True
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except Exception as error:  # each storage format has exceptions of its own
            self._is_whole = False
            self.counts.update((stored.topic, stored.kind) for stored in self._salvaged())
            if not self.counts:
                raise FusionError(f"{path} cannot be opened as a bag: {error}") from None
            report(f"{path} is truncated or was not closed; all {self.counts.total()} readable messages are used")

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        if not self._is_whole:
            yield from (stored for stored in self._salvaged() if stored.topic in topics)
            return
        with self._reader() as reader:
            chosen = [connection for connection in reader.connections if connection.topic in topics]
            try:
                for connection, time_ns, content in reader.messages(chosen) if chosen else ():
                    yield Stored(connection.topic, connection.msgtype, time_ns, content)
            except Exception as error:
                self._report(f"{self._path} is damaged, and was read only up to the damage: {error}")

    def _reader(self) -> Any:
        return (rosbag1.Reader if self.is_ros1 else rosbag2.Reader)(self._path)

    def _salvaged(self) -> Iterator[Stored]:
        for file in storage_files(self._path):
            try:
                yield from scan(file)
            except Exception:  # the damage, which has been reported
                continue

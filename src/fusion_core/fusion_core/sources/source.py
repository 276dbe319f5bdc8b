"""What every kind of recording offers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.pairing import Match, Pairer
from fusion_core.rig_settings import RigSettings
from fusion_core.sources.records import Record, image_records
from fusion_core.sources.walk import images_below

T = TypeVar("T")
_OFFLINE_WAIT_S = 1.0
"""Waiting costs nothing here, so a sensor that was recorded late still pairs."""


class Source(ABC):
    """Iterating gives frame sets as recorded, from the start each time."""

    expected: int
    """About how many."""
    is_sequence = True

    def __init__(self, path: Path, settings: RigSettings) -> None:
        self.path, self.settings = path, settings
        self.problems: dict[str, None] = {}
        """What could not be read or paired, each said once and in order."""

    @abstractmethod
    def __iter__(self) -> Iterator[FrameSet]: ...

    def report(self, problem: object) -> None:
        self.problems[str(problem)] = None

    @contextmanager
    def reporting(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except FusionError as error:
            self.report(f"{prefix}{error}")

    def _report_unused(self, used: Collection[Path]) -> None:
        """For a folder: the images below it that are not among `used`, counted for each subfolder."""
        unused: dict[Path, list[str]] = defaultdict(list)
        for path in images_below(self.path, used):
            unused[path.parent].append(path.name)
        for folder, names in unused.items():
            self.report(f"{len(names)} image(s) in {folder} belong to no sensor and are not used, such as {names[0]}")

    def _readable(self, items: dict[str, T], read: Callable[[T], Frame]) -> dict[str, Frame]:
        frames = {}
        for sensor, item in items.items():
            with self.reporting(f"{sensor} left out: "):
                frames[sensor] = read(item)
        return frames

    def _paired(self, arrivals: Iterable[tuple[str, int, int, T]], read: Callable[[T], Frame]) -> Iterator[FrameSet]:
        """Pairs (sensor, stamp, arrival, item) as the live synchronizer's default policy does."""
        patient = {"max_wait_s": max(self.settings.synchronizer.max_wait_s, _OFFLINE_WAIT_S)}
        pairer = Pairer[T](self.settings.offsets_s, self.settings.synchronizer.model_copy(update=patient))
        if self.settings.synchronizer.policy != "nearest":
            self.report(f"the '{self.settings.synchronizer.policy}' policy needs ROS; this run paired by 'nearest'")

        heard = set()

        def matches() -> Iterator[Match[T]]:
            for arrival in arrivals:
                heard.add(arrival[0])
                yield from pairer.push(*arrival)
            yield from pairer.flush()

        has_paired = False
        for match in matches():
            has_paired |= len(match.items) > 1
            if frames := self._readable(match.items, read):
                yield FrameSet(frames, str(next(iter(frames.values())).stamp_ns), match.sequence, match.skew_s)
        if not has_paired and len(heard) > 1:
            self.report("no frames pair up; for a bag, `fusion doctor` measures the offset between the sensors' stamps")
        for sensor, causes in pairer.dropped.items():
            for cause, count in causes.items():
                self.report(f"{count} {sensor} frames were not used: {cause.replace('_', ' ')}")

    def records(self) -> Iterator[Record]:
        """The frames as sensor messages, for publishing or storing."""
        return image_records(self)

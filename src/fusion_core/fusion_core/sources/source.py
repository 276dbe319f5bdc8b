"""What every kind of recording offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.pairing import Match, Pairer
from fusion_core.rig_settings import RigSettings
from fusion_core.sources.records import Record, image_records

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

    def _readable(self, items: dict[str, T], read: Callable[[T], Frame]) -> dict[str, Frame]:
        frames = {}
        for sensor, item in items.items():
            try:
                frames[sensor] = read(item)
            except FusionError as error:
                self.report(f"{sensor} left out: {error}")
        return frames

    def _paired(self, arrivals: Iterable[tuple[str, int, int, T]], read: Callable[[T], Frame]) -> Iterator[FrameSet]:
        """Pairs (sensor, stamp, arrival, item) as the live synchronizer's default policy does."""
        patient = {"max_wait_s": max(self.settings.synchronizer.max_wait_s, _OFFLINE_WAIT_S)}
        pairer = Pairer[T](self.settings.offsets_s, self.settings.synchronizer.model_copy(update=patient))
        if self.settings.synchronizer.policy != "nearest":
            self.report(f"the '{self.settings.synchronizer.policy}' policy needs ROS; this run paired by 'nearest'")

        def matches() -> Iterator[Match[T]]:
            for arrival in arrivals:
                yield from pairer.push(*arrival)
            yield from pairer.flush()

        for match in matches():
            if frames := self._readable(match.items, read):
                yield FrameSet(frames, str(next(iter(frames.values())).stamp_ns), match.sequence, match.skew_s)
        for sensor, causes in pairer.dropped.items():
            for cause, count in causes.items():
                self.report(f"{count} {sensor} frames were not used: {cause.replace('_', ' ')}")

    def records(self) -> Iterator[Record]:
        """The frames as sensor messages, for publishing or storing."""
        return image_records(self)

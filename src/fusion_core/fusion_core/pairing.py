"""The default pairing policy: nearest stamps, with a bounded wait.

The slowest live sensor sets the pace. Each of its frames is given out, with the nearest frame of every other
sensor that has one near enough. When the pacing sensor stops, the next takes over.
"""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median_low
from typing import Generic, Literal, TypeVar

from pydantic import Field

from fusion_core.settings import Settings

T = TypeVar("T")

_JUMP_NS = 100_000_000
"""A sensor's stamp that goes back by more than this starts a new sequence."""
_GAP_NS = 5_000_000_000
"""So does a step forward of more than this."""
_MOST_LATENCY_S = 1.0
"""Up to this, an offset may be a camera's delay, and is waited for. A larger one is a different clock."""
_STUCK_REPEATS = 2
_UNKNOWN_PERIOD_NS = 250_000_000
_LOST_PERIODS = 2.5
_SLOWER = 1.25
"""Rates within this ratio count as equal, and the rig's order decides the pace."""


class PairingSettings(Settings):
    policy: Literal["nearest", "approximate", "exact"] = "nearest"
    """`nearest` is built in; `approximate` and `exact` are message_filters' own."""
    time_source: Literal["stamp", "arrival"] = "stamp"
    """Pair by header stamps, or by time of arrival for cameras whose clocks differ."""
    max_skew_s: float = Field(0.05, ge=0, le=10)
    """Frames further apart than this are never paired."""
    max_wait_s: float = Field(0.25, ge=0, le=10)
    """How long a frame waits for its partners, beyond the sensors' offsets."""
    queue_size: int = Field(64, ge=2, le=256)
    """Frames held for each sensor."""
    max_rate_hz: float = Field(500.0, ge=0.1, le=10_000)
    """Live frames of one sensor beyond this rate are refused."""


@dataclass(frozen=True)
class Match(Generic[T]):
    items: dict[str, T]
    """In the rig's order; a sensor with nothing to give is left out."""
    skew_s: float
    sequence: int


@dataclass(frozen=True)
class _Entry(Generic[T]):
    time_ns: int
    arrival_ns: int
    item: T


@dataclass
class _Stream(Generic[T]):
    offset_ns: int
    queue: deque[_Entry[T]] = field(default_factory=deque)
    gaps_ns: deque[int] = field(default_factory=lambda: deque(maxlen=9))
    period_ns: float | None = None
    first_ns: int | None = None
    last_ns: int | None = None
    last_stamp_ns: int | None = None
    repeats: int = 0
    others_since_ns: dict[str, int] = field(default_factory=dict)
    """The time of each other sensor's first frame after this one's last. Silence is measured on their clocks,
    so that a paused or slowed recording loses no sensor."""
    lost: bool = False

    def time_ns(self, own_ns: int, is_arrival: bool) -> int:
        """Arrival times share a clock, so only an offset that may be a delay applies to them."""
        return own_ns + (0 if is_arrival and abs(self.offset_ns) > _MOST_LATENCY_S * 1e9 else self.offset_ns)

    def jumps_back_to(self, time_ns: int) -> bool:
        """A small step back is a late frame, unless it is a short recording that starts again."""
        if self.last_ns is None or time_ns >= self.last_ns:
            return False
        return self.last_ns - time_ns > _JUMP_NS or time_ns == self.first_ns


class Pairer(Generic[T]):
    """Call `push` for each frame and `poll` now and then; both return the matches that are ready, oldest first.

    `offsets_s` names the sensors in the rig's order. Each offset is added to that sensor's times.
    """

    def __init__(self, offsets_s: Mapping[str, float], settings: PairingSettings) -> None:
        self._streams = {sensor: _Stream[T](round(offset * 1e9)) for sensor, offset in offsets_s.items()}
        self._queue_size = settings.queue_size
        self._max_skew_ns = round(settings.max_skew_s * 1e9)
        spread_s = max(offsets_s.values()) - min(offsets_s.values())
        self._wait_ns = round((settings.max_wait_s + (spread_s if spread_s <= _MOST_LATENCY_S else 0)) * 1e9)
        self._after_jump: list[tuple[str, _Entry[T]]] = []
        self._given_ns: int | None = None
        self._sequence = 0
        self.by_arrival = self._always_by_arrival = settings.time_source == "arrival"
        """Also true for as long as a sensor's stamps stand still, at zero or elsewhere."""
        self.dropped: dict[str, Counter[str]] = {sensor: Counter() for sensor in offsets_s}
        """For each sensor, by cause: `no_partner`, `late`, `repeated_stamp` or `queue_full`."""

    def push(self, sensor: str, stamp_ns: int, arrival_ns: int, item: T) -> list[Match[T]]:
        stream, matches = self._streams[sensor], []
        stream.repeats = stream.repeats + (1 if stamp_ns else _STUCK_REPEATS) if stamp_ns == stream.last_stamp_ns else 0
        stream.last_stamp_ns = stamp_ns
        by_arrival = self._always_by_arrival or any(s.repeats >= _STUCK_REPEATS for s in self._streams.values())
        if by_arrival != self.by_arrival:
            matches, self.by_arrival = self.flush(), by_arrival
        entry = _Entry(stream.time_ns(arrival_ns if by_arrival else stamp_ns, by_arrival), arrival_ns, item)
        jumped = {name for name, _ in self._after_jump}
        if sensor in jumped or stream.jumps_back_to(entry.time_ns):
            # The other sensors may still deliver the end of the old sequence, so the new one waits for them.
            self._after_jump.append((sensor, entry))
            waiting = any(not s.lost and name not in jumped | {sensor} for name, s in self._streams.items())
            if not waiting or len(self._after_jump) >= self._queue_size:
                matches += self._restart()
        else:
            self._admit(sensor, entry)
        return matches + self.poll(arrival_ns)

    def poll(self, now_ns: int) -> list[Match[T]]:
        overdue = self._after_jump and now_ns - self._after_jump[0][1].arrival_ns >= self._wait_ns
        oldest_ns = min((s.queue[0].arrival_ns for s in self._streams.values() if s.queue), default=now_ns)
        if now_ns - oldest_ns > max(self._wait_ns, _LOST_PERIODS * _UNKNOWN_PERIOD_NS):
            self._give_up_on_the_unheard()
        return (self._restart() if overdue else []) + self._drain(now_ns)

    def flush(self) -> list[Match[T]]:
        """All that is still held, for the end of a recording."""
        return (self._restart() if self._after_jump else []) + self._restart()

    def _give_up_on_the_unheard(self) -> None:
        for stream in self._streams.values():
            stream.lost |= stream.last_ns is None

    def _restart(self) -> list[Match[T]]:
        matches = self._drain(None)
        self._give_up_on_the_unheard()
        matches += self._drain(None)
        for sensor, stream in self._streams.items():
            self._drop(sensor, len(stream.queue), "no_partner")
            stream.lost = stream.last_stamp_ns is None  # one that has delivered may be due again, as in a loop
            stream.first_ns = stream.last_ns = None
            stream.others_since_ns.clear()
        self._given_ns = None
        self._sequence += 1
        held, self._after_jump = self._after_jump, []
        for sensor, entry in held:
            self._admit(sensor, entry)
        return matches

    def _admit(self, sensor: str, entry: _Entry[T]) -> None:
        stream = self._streams[sensor]
        if stream.last_ns is not None:
            if entry.time_ns <= stream.last_ns:
                self.dropped[sensor]["repeated_stamp" if entry.time_ns == stream.last_ns else "late"] += 1
                return
            stream.gaps_ns.append(entry.time_ns - stream.last_ns)
            stream.period_ns = median_low(stream.gaps_ns)
        else:
            stream.first_ns = entry.time_ns
        stream.last_ns, stream.lost = entry.time_ns, False
        stream.others_since_ns.clear()
        for other in self._streams.values():
            if other is not stream:
                silence_ns = entry.time_ns - other.others_since_ns.setdefault(sensor, entry.time_ns)
                other.lost |= silence_ns > max(self._wait_ns, _LOST_PERIODS * (other.period_ns or _UNKNOWN_PERIOD_NS))
        stream.queue.append(entry)
        self._drop(sensor, len(stream.queue) - self._queue_size, "queue_full")

    def _drop(self, sensor: str, count: int, cause: str) -> None:
        for _ in range(count):
            self._streams[sensor].queue.popleft()
            self.dropped[sensor][cause] += 1

    def _pacer(self) -> str:
        """A lost sensor keeps the pace until its last frames are given out."""
        periods = {
            sensor: stream.period_ns or float("inf")
            for sensor, stream in self._streams.items()
            if stream.queue or not stream.lost
        }
        slowest = max(periods.values(), default=0)
        return next((s for s, period in periods.items() if period * _SLOWER >= slowest), next(iter(self._streams)))

    def _drain(self, now_ns: int | None) -> list[Match[T]]:
        """With no `now_ns`, nothing waits."""
        matches = []
        while (pace := self._streams[pacer := self._pacer()]).queue:
            first = pace.queue[0]
            step_ns = 1 if self._given_ns is None else first.time_ns - self._given_ns
            if -_MOST_LATENCY_S * 1e9 < step_ns <= 0:
                self._drop(pacer, 1, "late")
                continue
            patient = now_ns is not None and now_ns - first.arrival_ns < self._wait_ns
            partners = {s: self._partner(pace, other) for s, other in self._streams.items() if other is not pace}
            if patient and not all(settled for _, settled in partners.values()):
                break
            entries = {pacer: pace.queue.popleft()}
            for sensor, (index, _) in partners.items():
                queue = self._streams[sensor].queue
                older = sum(entry.time_ns < first.time_ns for entry in queue)
                if index is not None and any(
                    abs(queue[index].time_ns - entry.time_ns) > self._max_skew_ns for entry in entries.values()
                ):
                    index = None  # near enough to the pacer, but not to a third sensor
                self._drop(sensor, older if index is None else index, "no_partner")
                if index is not None:
                    entries[sensor] = queue.popleft()
            times = [entry.time_ns for entry in entries.values()]
            self._given_ns = first.time_ns
            self._sequence += not 0 < step_ns <= _GAP_NS
            items = {sensor: entries[sensor].item for sensor in self._streams if sensor in entries}
            matches.append(Match(items, (max(times) - min(times)) / 1e9, self._sequence))
        return matches

    def _partner(self, pace: _Stream[T], other: _Stream[T]) -> tuple[int | None, bool]:
        """The index in `other` of the partner for `pace`'s oldest frame, and whether later frames could change it."""
        time_ns = pace.queue[0].time_ns
        passed = other.lost or (other.last_ns is not None and other.last_ns >= time_ns)
        skews = [entry.time_ns - time_ns for entry in other.queue]
        index = min(range(len(skews)), key=lambda i: abs(skews[i]), default=None)
        if index is None or abs(skews[index]) > self._max_skew_ns:
            return None, passed
        skew = skews[index]
        if skew <= 0:
            return index, passed or -skew <= (other.period_ns or 0) / 4
        if len(pace.queue) == 1:
            return index, pace.lost or skew <= (pace.period_ns or 0) / 2
        # A frame goes to the next one only if that is much nearer, or jitter would break streams half a period apart.
        nearer_to_next = abs(pace.queue[1].time_ns - time_ns - skew) < skew / 2
        return None if nearer_to_next else index, True

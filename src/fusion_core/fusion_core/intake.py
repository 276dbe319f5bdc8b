"""From sensors' messages to prepared frames, with an account of all that went wrong on the way.

The synchronizer node and the doctor are shells around this.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fusion_core.camera import Camera
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.health.status import ERROR, OK, WARN, Status
from fusion_core.health.stream import StreamWatch
from fusion_core.images.messages import stamp_ns
from fusion_core.pairing import Match, Pairer
from fusion_core.preparation import make_preparer
from fusion_core.rig_settings import RigSettings

EXPLAIN_AFTER_S = 3.0
_PLAUSIBLE_DELAY_S = 3.0
_SAME_OFFSET_S = 0.1
_SUSPECT_EVERY_S = 1.0
_LOSS = "frames are lost in transport. Give the driver fastdds.xml, or have it publish reliably or compressed"
_STILL_STAMPS = "a sensor leaves its stamps at zero or unchanged, so frames are paired by time of arrival"


class Intake:
    """Times are seconds of any steady clock."""

    def __init__(self, settings: RigSettings, pairer: Any = None, background: bool = False) -> None:
        self.settings, self.preparer = settings, make_preparer(settings, background)
        self._pairer = pairer or Pairer[Any](settings.offsets_s, settings.synchronizer)
        self.watches = {sensor: StreamWatch() for sensor in settings.sensors}
        self._infos: dict[str, deque[Any]] = {sensor: deque(maxlen=32) for sensor in settings.sensors}
        self._refused: dict[str, Counter[str]] = {sensor: Counter() for sensor in settings.sensors}
        self._errors: dict[str, str] = {}
        self._warnings: dict[str, str] = {}
        self._times_s = dict.fromkeys(settings.sensors, 0.0)
        self._counts: Counter[str] = Counter()
        self._recently_whole: Counter[bool] = Counter()
        self._skew_s, self._gap_s, self._note, self._suspicion = 0.0, math.nan, "", ""
        self._unpaired_since_s, self._suspected_s = math.inf, -math.inf
        self._sequence, self._match_sequence, self._has_paired = 0, -1, False

    def succeed(self, earlier: "Intake", keep_preparer: bool) -> None:
        """Takes over from the intake of earlier settings. Its preparer may hold an estimated alignment."""
        self._sequence = earlier._sequence
        if self.settings.topics == earlier.settings.topics:
            self.watches, self._infos = earlier.watches, earlier._infos
        if keep_preparer:
            self.preparer = earlier.preparer

    def add_info(self, sensor: str, info: Any) -> None:
        self._infos[sensor].append(info)
        self.watches[sensor].info_stamps_ns.append(stamp_ns(info))

    def push(self, sensor: str, message: Any, now_s: float) -> list[FrameSet]:
        limit_hz = self.settings.synchronizer.max_rate_hz
        if not self.watches[sensor].admit(stamp_ns(message), now_s, limit_hz):
            self._refuse(sensor, "too_fast", f"frames come faster than max_rate_hz, {limit_hz:g}; the rest are refused")
            return []
        return self._prepare(self._pairer.push(sensor, stamp_ns(message), round(now_s * 1e9), message), now_s)

    def poll(self, now_s: float) -> list[FrameSet]:
        return self._prepare(self._pairer.poll(round(now_s * 1e9)), now_s)

    def flush(self, now_s: float) -> list[FrameSet]:
        return self._prepare(self._pairer.flush(), now_s)

    def _refuse(self, sensor: str, cause: str, error: object) -> None:
        self._refused[sensor][cause] += 1
        self._errors[sensor] = str(error)

    def _prepare(self, matches: Iterable[Match[Any]], now_s: float) -> list[FrameSet]:
        ready = []
        for match in matches:
            self._recently_whole[is_whole := len(match.items) == len(self.watches)] += 1
            if is_whole:
                self._skew_s, self._has_paired, offsets_s = match.skew_s, True, self.settings.offsets_s
                self._times_s = {s: stamp_ns(message) / 1e9 + offsets_s[s] for s, message in match.items.items()}
            self._sequence += match.sequence != self._match_sequence
            self._match_sequence = match.sequence
            if not (decoded := self._decode(match)):
                continue
            recorded = FrameSet(decoded, sequence=self._sequence, skew_s=match.skew_s)
            try:
                ready.append(frames := self.preparer(recorded))
            except FusionError as error:
                self._refuse(recorded.main_sensor, "unusable", error)
                continue
            self._counts["complete" if len(frames.frames) == len(self.watches) else "partial"] += 1
            self._note = frames.note or (self._note if len(decoded) < len(self.watches) else "")
            if len(decoded) > 1 and now_s - self._suspected_s > _SUSPECT_EVERY_S:
                self._suspicion, self._suspected_s = self.preparer.suspicion(recorded), now_s
        return ready

    def _decode(self, match: Match[Any]) -> dict[str, Frame]:
        frames = {}
        for sensor, message in match.items.items():
            infos, stamp = self._infos[sensor], stamp_ns(message)
            info = next((info for info in reversed(infos) if stamp_ns(info) == stamp), infos[-1] if infos else None)
            try:
                frames[sensor] = frame = Frame.from_message(message, sensor, info)
            except FusionError as error:
                self._refuse(sensor, "undecodable", error)
                continue
            if info and not (frame.camera or frame.fan) and (camera := Camera.from_info(info)):
                sizes = " and ".join(f"{width}x{height}" for width, height in (camera.size, frame.size))
                self._warnings[sensor] = f"camera_info and frames are {sizes}, so it is not used; calibrate this mode"
        return frames

    def statuses(self, now_s: float, explain_silence: Callable[[str, float], str]) -> Iterator[Status]:
        """Call it about once a second. `explain_silence` is given a sensor that is not live, and for how long."""
        for sensor, watch in self.watches.items():
            state, loss = watch.state(now_s), watch.lost_share()
            state = "frozen" if state == "live" and sensor in self.preparer.frozen else state
            level, message = OK if state == "live" else WARN, state
            if sensor in self._errors:
                level, message = ERROR, self._errors.pop(sensor)
            elif state in ("waiting", "lost") and (cause := explain_silence(sensor, watch.silence_s(now_s))):
                level, message = ERROR, cause
            elif state == "live" and (warning := self._warnings.pop(sensor, "") or _LOSS * bool(loss)):
                level, message = WARN, warning
            values = {
                "state": state,
                "rate_hz": f"{watch.rate_hz if state != 'lost' else 0:.1f}",
                "skew_s": f"{self._times_s[sensor] - next(iter(self._times_s.values())):.4f}",
                "received": watch.received,
                "lost_in_transport": f"{loss:.0%}",
            }
            drops = self._pairer.dropped[sensor] + self._refused[sensor]
            yield Status(sensor, level, message, values | {f"dropped_{cause}": n for cause, n in drops.items()})
        yield self._pairing_status(now_s)

    def unpaired(self) -> list[Status]:
        """For the end of a short watch: why sensors that all delivered never made a set."""
        heard = len(self.watches) > 1 and all(watch.received > 2 for watch in self.watches.values())
        return [Status("pairing", ERROR, self._explain_no_pairs())] if heard and not self._has_paired else []

    def _pairing_status(self, now_s: float) -> Status:
        all_live = len(self.watches) > 1 and all(watch.state(now_s) == "live" for watch in self.watches.values())
        whole, partial = (self._recently_whole.pop(kind, 0) for kind in (True, False))
        self._unpaired_since_s = min(self._unpaired_since_s, now_s) if all_live and whole <= partial else now_s
        is_still = self._pairer.by_arrival and self.settings.synchronizer.time_source == "stamp"
        message = (self._suspicion or self._note) * all_live or _STILL_STAMPS * is_still
        level = WARN if message else OK
        if now_s - self._unpaired_since_s > EXPLAIN_AFTER_S:
            level, message = ERROR, self._explain_no_pairs("few" if whole else "no")
        return Status("pairing", level, message or "pairing", {"skew_s": f"{self._skew_s:.4f}", **self._counts})

    def _explain_no_pairs(self, many: str = "no") -> str:
        """Measured once, so that the log gets one line and not one for each jitter."""
        (first, one), *others = self.watches.items()
        last, other = max(others, key=lambda item: abs(item[1].clock_offset_s - one.clock_offset_s))
        gap_s = one.clock_offset_s - other.clock_offset_s
        if not abs(gap_s - self._gap_s) < _SAME_OFFSET_S:
            self._gap_s = gap_s
        cure = f"set {last}_offset_s (sensors.{last}.offset_s in a rig file) to that, or time_source to arrival"
        if abs(self._gap_s) < _PLAUSIBLE_DELAY_S:
            cure = f"raise max_wait_s if one camera is merely late, and if its stamps are wrong, {cure}"
        measured = f"{last}'s stamps trail {first}'s by about {self._gap_s:.3f} s"
        return f"{many} frames pair up. On arrival, {measured}: {cure}"

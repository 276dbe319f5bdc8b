"""What the times of one sensor's messages show."""

from collections import deque

import numpy as np

from fusion_core.images.types import Array

_LOST_AFTER_S, _LOST_PERIODS = 1.5, 3
_LEAST_GAPS, _LEAST_HOLES = 12, 3
_LEAST_LOSS = 0.1
_PAUSE_S = 1.0
_BURST_S = 0.5


def _gaps_s(stamps_ns: deque[int]) -> Array:
    gaps: Array = np.asarray(np.diff(np.array(stamps_ns, np.int64)) / 1e9)
    return gaps[(gaps > 0) & (gaps < _PAUSE_S)]


class StreamWatch:
    def __init__(self) -> None:
        self.received = 0
        self.clock_offset_s = 0.0
        """The last stamp less its time of arrival. Only differences between sensors mean anything."""
        self._arrivals_s: deque[float] = deque(maxlen=30)
        self._stamps_ns: deque[int] = deque(maxlen=60)
        self.info_stamps_ns: deque[int] = deque(maxlen=60)
        self._credit_s = _BURST_S

    def admit(self, stamp_ns: int, arrival_s: float, max_rate_hz: float) -> bool:
        """False for a frame that is past the limit on rate. Half a second's worth may come at once."""
        elapsed_s = arrival_s - self._arrivals_s[-1] if self._arrivals_s else 1 / max_rate_hz
        self.received += 1
        self._arrivals_s.append(arrival_s)
        self._stamps_ns.append(stamp_ns)
        self.clock_offset_s = stamp_ns / 1e9 - arrival_s
        self._credit_s = min(self._credit_s + elapsed_s, _BURST_S + 1 / max_rate_hz)
        admitted = self._credit_s >= 1 / max_rate_hz
        self._credit_s -= admitted / max_rate_hz
        return admitted

    @property
    def rate_hz(self) -> float:
        span_s = self._arrivals_s[-1] - self._arrivals_s[0] if self._arrivals_s else 0
        return (len(self._arrivals_s) - 1) / span_s if span_s > 0 else 0.0

    def silence_s(self, now_s: float) -> float:
        return now_s - self._arrivals_s[-1] if self._arrivals_s else float("inf")

    def state(self, now_s: float) -> str:
        """A sonar at long range may ping less than once a second, so the limit follows the sensor's own pace."""
        pace_s = float(np.median(np.diff(self._arrivals_s))) if len(self._arrivals_s) > 3 else 0
        is_lost = self.silence_s(now_s) > max(_LOST_AFTER_S, _LOST_PERIODS * pace_s)
        return "waiting" if not self.received else "lost" if is_lost else "live"

    def lost_share(self) -> float:
        """Of recent frames, going by holes in the stamps, or by camera_info, which is small and gets through."""
        gaps, stamps = _gaps_s(self._stamps_ns), set(self._stamps_ns)
        if len(gaps) < _LEAST_GAPS:
            return 0.0
        announced = {stamp for stamp in self.info_stamps_ns if self._stamps_ns[0] <= stamp < self._stamps_ns[-1]}
        missing = len(announced - stamps) if len(announced & stamps) > 2 else 0
        share = max(missing / len(announced) if missing >= _LEAST_HOLES else 0, _share_in_holes(gaps))
        return share if share >= _LEAST_LOSS else 0.0


def _share_in_holes(gaps: Array) -> float:
    periods = gaps / np.median(gaps[gaps <= 1.4 * np.quantile(gaps, 0.15)])
    is_steady = np.abs(periods - periods.round()).mean() <= 0.12  # stamps that jitter more show nothing
    holes = ((periods[:-1] > 1.5) & (np.diff(periods.round()) < 0)).sum()  # a slower rate is no hole
    return float(1 - len(gaps) / np.maximum(periods.round(), 1).sum()) if is_steady and holes >= _LEAST_HOLES else 0.0

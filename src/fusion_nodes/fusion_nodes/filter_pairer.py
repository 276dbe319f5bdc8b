"""The `approximate` and `exact` policies: message_filters itself, behind the default policy's interface."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from fusion_core.errors import FusionError
from fusion_core.images.messages import stamp_ns
from fusion_core.pairing import Match, PairingSettings


class FilterPairer:
    """Gives complete sets only, and does not say what it drops."""

    by_arrival = False

    def __init__(self, offsets_s: Mapping[str, float], settings: PairingSettings) -> None:
        if any(offsets_s.values()) or settings.time_source != "stamp":
            raise FusionError(f"the '{settings.policy}' policy takes no offsets or arrival times; use 'nearest'")
        try:
            import message_filters
        except ImportError:
            raise FusionError(
                f"the '{settings.policy}' policy needs ROS's message_filters, which is not installed; "
                "install it, or use the 'nearest' policy"
            ) from None
        self._inputs = {sensor: message_filters.SimpleFilter() for sensor in offsets_s}
        filters = list(self._inputs.values())
        if settings.policy == "exact":
            synchronizer = message_filters.TimeSynchronizer(filters, settings.queue_size)
        else:
            synchronizer = message_filters.ApproximateTimeSynchronizer(
                filters, settings.queue_size, settings.max_skew_s
            )
        # Only collected here: a callback that raises would leave the synchronizer's lock held.
        synchronizer.registerCallback(lambda *messages: self._ready.append(messages))
        self._ready: list[tuple[Any, ...]] = []
        self._last_ns = self._sequence = 0
        self.dropped: dict[str, Counter[str]] = {sensor: Counter() for sensor in offsets_s}

    def push(self, sensor: str, _stamp_ns: int, _arrival_ns: int, message: Any) -> list[Match[Any]]:
        self._inputs[sensor].signalMessage(message)
        matches = []
        while self._ready:
            messages = self._ready.pop(0)
            stamps = [stamp_ns(message) for message in messages]
            self._sequence, self._last_ns = self._sequence + (stamps[0] < self._last_ns), stamps[0]
            items = dict(zip(self._inputs, messages, strict=True))
            matches.append(Match(items, (max(stamps) - min(stamps)) / 1e9, self._sequence))
        return matches

    def poll(self, _now_ns: int) -> list[Match[Any]]:
        return []

    def flush(self) -> list[Match[Any]]:
        return []

"""Pairs the sensors' images, decodes them, and hands them to the inference nodes."""

import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from fusion_msgs.msg import SynchronizedFrame

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import stamp_ns
from fusion_core.pairing import Match, Pairer, PairingSettings
from fusion_core.preparation import Preparer
from fusion_core.rig_settings import RigSettings, SensorSettings
from fusion_nodes import qos
from fusion_nodes.conversions import frames_message
from fusion_nodes.filter_pairer import FilterPairer
from fusion_nodes.rig_node import ERROR, OK, WARN, RigNode, Status
from fusion_nodes.sensor_input import EXPLAIN_AFTER_S, SensorInput, resolve_topic

SYNCHRONIZED_TOPIC = "fusion/synchronized"
Listener = Callable[[FrameSet], None]
_TICK_S = 0.05
_PLAUSIBLE_DELAY_S = 3.0


class SynchronizerNode(RigNode):
    def __init__(self, rig: str = "uav", listeners: list[Listener] | None = None, **options: Any) -> None:
        super().__init__("synchronizer", rig, **options)
        self._listeners = [] if listeners is None else listeners
        self._publisher = self.create_publisher(SynchronizedFrame, SYNCHRONIZED_TOPIC, qos.PICTURES)
        self._inputs: dict[str, SensorInput] = {}
        self._counts: Counter[str] = Counter()
        self._undecodable: Counter[str] = Counter()
        self._decode_errors: dict[str, str] = {}
        self._skew_s, self._gap_s, self._note = 0.0, math.nan, ""
        self._unpaired_since_s = time.monotonic()
        self._sequence, self._match_sequence = 0, -1

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        return (
            {name: f"synchronizer.{name}" for name in PairingSettings.model_fields}
            | {f"{s}_{name}": f"sensors.{s}.{name}" for s in settings.sensors for name in SensorSettings.model_fields}
            | {"alignment": "alignment.file", "fallback": "alignment.fallback"}
        )

    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        for topic in settings.topics.values():
            resolve_topic(self, topic)
        kind = Pairer[Any] if settings.synchronizer.policy == "nearest" else FilterPairer
        pairer, preparer = kind(settings.offsets_s, settings.synchronizer), Preparer(settings, background=True)
        self._pairer, self._match_sequence = pairer, -1
        if changed is None or any(
            key.startswith("alignment") or key.endswith(("black_hot", "topic")) for key in changed
        ):
            self._preparer = preparer  # otherwise an estimated alignment is kept
        if self._active and settings.topics != self.settings.topics:
            self._disconnect()
            self.settings = settings
            self._connect()

    def _connect(self) -> None:
        self._inputs = {
            s: SensorInput(self, topic, partial(self._on_image, s)) for s, topic in self.settings.topics.items()
        }
        self._timer = self.create_timer(_TICK_S, self._tick, clock=self._steady_clock)

    def _disconnect(self) -> None:
        self.destroy_timer(self._timer)
        for sensor_input in self._inputs.values():
            sensor_input.close()
        self._pairer.flush()

    def _tick(self) -> None:
        for sensor_input in self._inputs.values():
            sensor_input.follow_publishers()
        self._hand_on(self._pairer.poll(time.monotonic_ns()))

    def _on_image(self, sensor: str, message: Any) -> None:
        self._hand_on(self._pairer.push(sensor, stamp_ns(message), time.monotonic_ns(), message))

    def _hand_on(self, matches: Iterable[Match[Any]]) -> None:
        for match in matches:
            if len(match.items) == len(self._inputs):
                self._unpaired_since_s, self._skew_s = time.monotonic(), match.skew_s
            self._sequence += match.sequence != self._match_sequence
            self._match_sequence = match.sequence
            if not (decoded := self._decode(match)):
                continue
            frames = self._preparer(FrameSet(decoded, sequence=self._sequence, skew_s=match.skew_s))
            self._counts["complete" if len(frames.frames) == len(self._inputs) else "partial"] += 1
            if self._note and not frames.note and len(frames.frames) > 1:
                self.get_logger().info("The sensors are aligned; running on both")
            self._note = frames.note
            for listener in self._listeners:
                listener(frames)
            if self._publisher.get_subscription_count():
                self._publisher.publish(frames_message(frames, self._inputs))

    def _decode(self, match: Match[Any]) -> dict[str, Frame]:
        frames = {}
        for sensor, message in match.items.items():
            try:
                frames[sensor] = Frame.from_message(message, self._inputs[sensor].camera)
            except FusionError as error:
                self._undecodable[sensor] += 1
                self._decode_errors[sensor] = str(error)
        return frames

    def _statuses(self) -> Iterator[Status]:
        """Whatever is wrong is also logged, once."""
        for status in (*map(self._sensor_status, self._inputs), self._pairing_status()):
            if status.level != OK and status.message != "waiting":
                self.warn_once(f"{status.part}: {status.message}")
            yield status

    def _sensor_status(self, sensor: str) -> Status:
        source = self._inputs[sensor]
        level, message = (OK, "live") if source.state == "live" else (WARN, source.state)
        if sensor in self._decode_errors:
            level, message = ERROR, self._decode_errors.pop(sensor)
        elif cause := source.explain_silence():
            level, message = ERROR, cause
        drops = self._pairer.dropped[sensor] + Counter(undecodable=self._undecodable[sensor])
        values = {
            "state": source.state,
            "topic": source.topic,
            "rate_hz": f"{source.rate_hz:.1f}",
            "received": source.received,
        }
        return Status(sensor, level, message, values | {f"dropped_{cause}": count for cause, count in drops.items()})

    def _pairing_status(self) -> Status:
        values: dict[str, object] = {"skew_s": f"{self._skew_s:.4f}", **self._counts}
        level, message = (WARN, self._note) if self._note else (OK, "pairing")
        if len(self._inputs) < 2 or any(source.state != "live" for source in self._inputs.values()):
            self._unpaired_since_s = time.monotonic()
        elif time.monotonic() - self._unpaired_since_s > EXPLAIN_AFTER_S:
            level, message = ERROR, self._explain_no_pairs()
        elif self._pairer.by_arrival and self.settings.synchronizer.time_source == "stamp" and not self._note:
            level, message = (
                WARN,
                "a sensor leaves its stamps at zero or unchanged, so frames are paired by time of arrival",
            )
        return Status("pairing", level, message, values)

    def _explain_no_pairs(self) -> str:
        """Measured once, so that the log gets one line and not one for each jitter."""
        (first, one), *_, (last, other) = self._inputs.items()
        gap_s = one.clock_offset_s - other.clock_offset_s
        if not abs(gap_s - self._gap_s) < _TICK_S:
            self._gap_s = gap_s
        cure = f"set {last}_offset_s to that, or time_source to arrival"
        if abs(self._gap_s) < _PLAUSIBLE_DELAY_S:
            cure = f"raise max_wait_s if one camera is merely late, and if its stamps are wrong, {cure}"
        return f"no frames pair up. On arrival, {last}'s stamps trail {first}'s by about {self._gap_s:.3f} s: {cure}"

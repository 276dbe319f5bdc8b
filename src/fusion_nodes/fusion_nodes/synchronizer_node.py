"""Pairs the sensors' images, decodes them, and hands them to the other nodes."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from fusion_msgs.msg import SynchronizedFrame

from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.health.status import Status
from fusion_core.intake import Intake
from fusion_core.pairing import PairingSettings
from fusion_core.rig_settings import RigSettings, SensorSettings
from fusion_nodes import qos
from fusion_nodes.conversions import frames_message
from fusion_nodes.filter_pairer import FilterPairer
from fusion_nodes.parameters import section_keys
from fusion_nodes.rig_node import RigNode
from fusion_nodes.sensor_input import SensorInput, resolve_topic

SYNCHRONIZED_TOPIC = "fusion/synchronized"
Listener = Callable[[FrameSet], None]
_TICK_S = 0.05
_FAMILY_KEYS = {
    "uav": {"alignment": "alignment.file", "fallback": "alignment.fallback"},
    "polarization": section_keys("polarization", ("layout", "white_level", "colour")),
    "underwater": section_keys("sonar", ("min_range_m", "max_range_m", "mirrored", "registered")),
}


class SynchronizerNode(RigNode):
    fixed_parameters = ("layout", "registered")  # other nodes depend on them too

    def __init__(
        self, rig: str = "uav", listeners: list[Listener] | None = None, name: str = "synchronizer", **options: Any
    ) -> None:
        super().__init__(name, rig, **options)
        self._listeners = [] if listeners is None else listeners
        self._publisher = self._make_publisher()
        self._inputs: dict[str, SensorInput] = {}
        self._intake: Intake | None = None
        self._ticks, self._ros_time = 0, None

    def _make_publisher(self) -> Any:
        return self.create_publisher(SynchronizedFrame, SYNCHRONIZED_TOPIC, qos.PICTURES)

    @property
    def intake(self) -> Intake:
        assert self._intake is not None
        return self._intake

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        own = [key for key in SensorSettings.model_fields if (key, settings.family) != ("black_hot", "polarization")]
        return (
            section_keys("synchronizer", PairingSettings.model_fields)
            | {f"{s}_{name}": f"sensors.{s}.{name}" for s in settings.sensors for name in own}
            | _FAMILY_KEYS[settings.family]
        )

    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        if len({resolve_topic(self, topic) for topic in settings.topics.values()}) < len(settings.sensors):
            raise FusionError(f"two sensors have the same topic: {', '.join(settings.topics.values())}")
        is_ours = settings.synchronizer.policy == "nearest"
        intake = Intake(settings, None if is_ours else FilterPairer(settings.offsets_s, settings.synchronizer), True)
        if self._intake:
            only_pairing = all(key.startswith("synchronizer.") or key.endswith("offset_s") for key in changed or [""])
            intake.succeed(self._intake, keep_preparer=only_pairing)
        reconnect = self._active and settings.topics != self.settings.topics
        if reconnect:
            self._disconnect()
        self._intake, self.settings = intake, settings
        if reconnect:
            self._connect()

    def _connect(self) -> None:
        self._inputs = {
            sensor: SensorInput(self, topic, partial(self._on_image, sensor), partial(self._on_info, sensor))
            for sensor, topic in self.settings.topics.items()
        }
        self._timer = self.create_timer(_TICK_S, self._tick, clock=self._steady_clock)

    def _disconnect(self) -> None:
        self.destroy_timer(self._timer)
        for sensor_input in self._inputs.values():
            sensor_input.close()
        self.intake.flush(time.monotonic())

    def _tick(self) -> None:
        self._ticks += 1
        for sensor, sensor_input in self._inputs.items():
            if self.intake.watches[sensor].silence_s(time.monotonic()) > 0.2 or self._ticks % 10 == 0:
                sensor_input.follow_publishers()
        self._hand_on(self.intake.poll(time.monotonic()))

    def _on_image(self, sensor: str, message: Any) -> None:
        self._hand_on(self.intake.push(sensor, message, time.monotonic()))

    def _on_info(self, sensor: str, info: Any) -> None:
        self.intake.add_info(sensor, info)

    def _hand_on(self, ready: Iterable[FrameSet]) -> None:
        for frames in ready:
            for listener in self._listeners.copy():  # their nodes come and go in other threads
                listener(frames)
            if self._publisher and self._publisher.get_subscription_count():
                self._publisher.publish(frames_message(frames, self._inputs))

    def _statuses(self) -> Iterator[Status]:
        before, self._ros_time = self._ros_time, self.get_clock().now()
        is_paused = before == self._ros_time and self.get_clock().now().nanoseconds > 0

        def explain(sensor: str, silence_s: float) -> str:
            return "paused, as /clock is" if is_paused else self._inputs[sensor].explain_silence(silence_s)

        for status in self.intake.statuses(time.monotonic(), explain):
            topic = {"topic": self._inputs[status.part].topic} if status.part in self._inputs else {}
            yield status._replace(values={**status.values, **topic})

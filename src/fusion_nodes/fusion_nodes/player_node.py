"""Publishes a bag, folders or videos as if they were the rig's cameras."""

import threading
import time
from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo

from fusion_core.errors import FusionError
from fusion_core.rig_settings import load_rig
from fusion_core.sources.message_types import CAMERA_INFO, TF
from fusion_core.sources.opening import open_source
from fusion_core.sources.records import Record, as_fan
from fusion_nodes import qos
from fusion_nodes.parameters import declare, declare_settings
from fusion_nodes.sensor_input import FRAME_TYPES, resolve_topic

_TYPES = FRAME_TYPES | {CAMERA_INFO: CameraInfo}
if find_spec("tf2_msgs"):
    _TYPES[TF] = import_module("tf2_msgs.msg").TFMessage
_LOOK_AHEAD = 16
"""Records read before playing, to learn which topics there are."""
_LOOP_PAUSE_S = 0.05


class PlayerNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("player", **options)
        settings = load_rig(self._fixed("config", "uav", "A shipped rig's name or a rig file."))
        keys = {f"{sensor}_topic": f"sensors.{sensor}.topic" for sensor in settings.sensors}
        settings = declare_settings(self, settings, keys, read_only=keys)
        if not (path := self._fixed("input", "", "A bag, or a folder with a subfolder or video for each sensor.")):
            raise FusionError("the player needs a recording: --ros-args -p input:=PATH")
        rate_hz = self._fixed("rate_hz", 30.0, "Frames a second, for a folder of images.", 0.01, 1000.0)
        self._speed = self._fixed("speed", 1.0, "Plays this many times as fast as recorded.", 0.001, 1000.0)
        self._wait_s = self._fixed("wait_s", 10.0, "How long to wait for subscribers before playing.", 0.0, 3600.0)
        self._loop = self._fixed("loop", False, "Play again at the end. Stamps then jump back, as in a looped bag.")
        self._qos = (
            qos.SENSOR_RELIABLE if self._fixed("reliable", True, "False is best effort.") else qos.SENSOR_BEST_EFFORT
        )
        self._topics = settings.topics
        for topic in self._topics.values():
            resolve_topic(self, topic)
        self._source = open_source(Path(path).expanduser(), settings, sequence=True, rate_hz=rate_hz)
        self._time = (
            self.create_publisher(Clock, "/clock", qos.RESULTS) if self.get_parameter("use_sim_time").value else None
        )
        self._outputs: dict[tuple[str, str], Any] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="player")

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def start(self) -> None:
        for record in islice((record for record in self._records() if record.kind != TF), _LOOK_AHEAD):
            self._output(record)
        if not self._outputs:
            raise FusionError(f"{self._source.path} has nothing to play: {'; '.join(list(self._source.problems)[:3])}")
        self._thread.start()

    def destroy_node(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()
        super().destroy_node()

    def _fixed(self, name: str, default: Any, description: str, *limits: float) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=bool(limits))
        descriptor.floating_point_range = (
            [FloatingPointRange(from_value=limits[0], to_value=limits[1])] if limits else []
        )
        value = declare(self, name, default, descriptor)
        if limits and not (isinstance(value, int | float) and limits[0] <= value <= limits[1]):
            raise FusionError(f"parameter {name} must be a number from {limits[0]} to {limits[1]}, not {value!r}")
        return value

    def _records(self) -> Iterator[Record]:
        with self._source.reporting():
            for record in self._source.records():
                with self._source.reporting():
                    yield from [record] if record.kind in _TYPES else as_fan(record) if record.kind != TF else []

    def _output(self, record: Record) -> Any:
        if (key := (record.sensor, record.kind)) not in self._outputs:
            profile = qos.LATCHED if record.sensor == "tf_static" else self._qos
            self._outputs[key] = self.create_publisher(_TYPES[record.kind], record.topic(self._topics), profile)
        return self._outputs[key]

    def _is_heard(self, sensor: str) -> bool:
        images = [output for (name, kind), output in self._outputs.items() if name == sensor and kind != CAMERA_INFO]
        return all(output.get_subscription_count() for output in images)

    def _run(self) -> None:
        deadline_s = time.monotonic() + self._wait_s
        while time.monotonic() < deadline_s and not all(map(self._is_heard, self._topics)):
            if self._stop.wait(0.05):
                return
        self._stop.wait(0.3)  # a match is seen here a moment before the subscriber is ready
        self.get_logger().info(f"Playing {self._source.path}")
        self._play(self._records())
        for problem in islice(self._source.problems, 20):
            self.get_logger().warning(problem)
        while self._loop and not self._stop.wait(_LOOP_PAUSE_S):
            self._play(self._records())
        self._stop.wait(0.5)  # lets the last frames be delivered

    def _play(self, records: Iterable[Record]) -> None:
        origin_s = None
        for record in records:
            time_s = record.time_ns / 1e9 / self._speed
            origin_s = time.monotonic() - time_s if origin_s is None else origin_s
            if self._stop.wait(origin_s + time_s - time.monotonic()):
                return
            if self._time:
                self._time.publish(Clock(clock=Time(nanoseconds=record.time_ns).to_msg()))
            self._output(record).publish(record.cdr)

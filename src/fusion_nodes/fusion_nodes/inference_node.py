"""The base of the nodes that run a stage."""

import time
from abc import abstractmethod
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import cv2
from fusion_msgs.msg import SynchronizedFrame

from fusion_core.frames import FrameSet
from fusion_core.rig import Stages
from fusion_core.rig_settings import RigSettings
from fusion_nodes import qos
from fusion_nodes.conversions import frames_from_message
from fusion_nodes.newest import NewestWins
from fusion_nodes.rig_node import ERROR, OK, WARN, RigNode, Status
from fusion_nodes.synchronizer_node import SYNCHRONIZED_TOPIC, Listener


class InferenceNode(RigNode):
    """Takes frames from `listeners` when it shares a process with the synchronizer, else from its topic."""

    stage_name: ClassVar[str]

    def __init__(
        self, rig: str = "uav", listeners: list[Listener] | None = None, stages: Stages | None = None, **options: Any
    ) -> None:
        super().__init__(self.stage_name, rig, **options)
        self.stages = stages or Stages(self.settings)
        self._listeners = listeners
        self._latencies_s: deque[float] = deque(maxlen=60)
        self._processed = self._dropped_before = 0
        self._error = ""

    @abstractmethod
    def _wanted(self) -> bool:
        """Whether any output has a subscriber."""

    @abstractmethod
    def _publish(self, frames: FrameSet) -> None: ...

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        stage = self.stage_name
        own = {name: f"{stage}.{name}" for name in type(getattr(settings, stage)).model_fields if name != "model"}
        return {name: name for name in ("model", "device", "threads")} | {f"{stage}_model": f"{stage}.model"} | own

    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        keep_model = changed is not None and not {"model", "device", "threads", f"{self.stage_name}.model"} & {*changed}
        model = self.stages.load(self.stage_name, settings, keep_model).model
        cv2.setNumThreads(settings.threads)
        if not keep_model:
            self.get_logger().info(f"Running {model.path.name} on {model.device}")

    def _connect(self) -> None:
        self._worker = NewestWins[tuple[Any, float]](self._process, self.stage_name)
        if self._listeners is None:
            self._input = self.create_subscription(SynchronizedFrame, SYNCHRONIZED_TOPIC, self._offer, qos.NEWEST_ONLY)
        else:
            self._listeners.append(self._offer)

    def _disconnect(self) -> None:
        if self._listeners is None:
            self.destroy_subscription(self._input)
        else:
            self._listeners.remove(self._offer)
        self._worker.stop()

    def _offer(self, frames: Any) -> None:
        if self._wanted():
            self._worker.offer((frames, time.perf_counter()))

    def _process(self, offered: tuple[Any, float]) -> None:
        frames, offered_s = offered
        try:
            self._publish(frames if isinstance(frames, FrameSet) else frames_from_message(frames))
        except Exception as error:  # one bad frame must not end the worker, and with it all output
            self._error = f"A frame failed: {error}"
            self.warn_once(self._error)
            return
        self._processed += 1
        self._latencies_s.append(time.perf_counter() - offered_s)

    def _statuses(self) -> Iterator[Status]:
        model, latencies_s, dropped = self.stages[self.stage_name].model, self._latencies_s.copy(), self._worker.dropped
        if self._error:
            level, message = ERROR, self._error
        elif dropped > self._dropped_before:
            level, message = WARN, "slower than the cameras; taking the newest frames"
        else:
            level, message = OK, "running" if self._wanted() else "idle: no output has a subscriber"
        self._error, self._dropped_before = "", dropped
        values = {"model": model.path.name, "device": model.device, "processed": self._processed, "dropped": dropped}
        latency = {"latency_ms": f"{1e3 * sum(latencies_s) / len(latencies_s):.1f}"} if latencies_s else {}
        yield Status("stage", level, message, values | latency)

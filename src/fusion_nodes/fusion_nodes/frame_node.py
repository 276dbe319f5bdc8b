"""The base of the nodes that work on synchronized frames."""

import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, ClassVar

from fusion_msgs.msg import SynchronizedFrame

from fusion_core.frames import FrameSet
from fusion_core.health.status import ERROR, OK, WARN, Status
from fusion_core.intake import EXPLAIN_AFTER_S
from fusion_core.preparation import restore
from fusion_core.rig import Stages
from fusion_core.rig_settings import RigSettings
from fusion_nodes import qos
from fusion_nodes.conversions import frames_from_message
from fusion_nodes.newest import NewestWins
from fusion_nodes.rig_node import RigNode
from fusion_nodes.synchronizer_node import SYNCHRONIZED_TOPIC, Listener

Convert = Callable[[Any, FrameSet], Any]
"""From a result and the frames that it came from to a message, or to None for no message."""


class FrameNode(RigNode):
    """Takes frames from `listeners` when it shares a process with the synchronizer, else from its topic."""

    node_name: ClassVar[str]
    fixed_parameters: tuple[str, ...] = ("layout",)

    def __init__(
        self, rig: str = "uav", listeners: list[Listener] | None = None, stages: Stages | None = None, **options: Any
    ) -> None:
        super().__init__(self.node_name, rig, **options)
        self.stages = stages or Stages(self.settings)
        self._listeners = listeners
        self._latencies_s: deque[float] = deque(maxlen=60)
        self._processed, self._drop_counts = 0, deque([0] * 4, maxlen=4)
        self._error = ""
        self._results: list[tuple[Any, Convert]] = []

    @abstractmethod
    def _publish(self, frames: FrameSet) -> None: ...

    def _offer_result(self, topic: str, kind: Any, convert: Convert, profile: Any = qos.RESULTS) -> None:
        self._results.append((self.create_publisher(kind, topic, profile), convert))

    def _offer_vision_result(self, topic: str, kind: str, convert: Convert) -> None:
        if find_spec("vision_msgs"):
            self._offer_result(topic, getattr(import_module("vision_msgs.msg"), kind), convert)

    def _publish_results(self, result: Any, frames: FrameSet) -> None:
        for publisher, convert in self._results:
            if publisher.get_subscription_count() and (message := convert(result, frames)) is not None:
                publisher.publish(message)

    def _wanted(self) -> bool:
        """Whether any output has a subscriber."""
        return any(publisher.get_subscription_count() for publisher, _ in self._results)

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        return {"layout": "polarization.layout"} if settings.family == "polarization" else {}

    def _apply(self, settings: RigSettings, changed: Collection[str] | None) -> None:
        pass

    def _connect(self) -> None:
        self._offered_s = time.perf_counter()
        self._worker = NewestWins[tuple[Any, float]](self._process, self.node_name)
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
        self._offered_s = time.perf_counter()
        if self._wanted():
            self._worker.offer((frames, self._offered_s))

    @property
    def _is_starved(self) -> bool:
        return time.perf_counter() - self._offered_s > EXPLAIN_AFTER_S

    def _process(self, offered: tuple[Any, float]) -> None:
        frames, offered_s = offered
        try:
            self._publish(
                frames if isinstance(frames, FrameSet) else restore(self.settings, frames_from_message(frames))
            )
        except Exception as error:  # one bad frame must not end the worker, and with it all output
            self._error = f"A frame failed: {error}"
            return
        self._processed += 1
        self._latencies_s.append(time.perf_counter() - offered_s)

    def _facts(self) -> dict[str, object]:
        return {}

    def _statuses(self) -> Iterator[Status]:
        latencies_s, dropped = self._latencies_s.copy(), self._worker.dropped
        self._drop_counts.append(dropped)
        if self._error:
            level, message = ERROR, self._error
        elif self._is_starved and not self.count_publishers(topic := self.resolve_topic_name(SYNCHRONIZED_TOPIC)):
            level, message = ERROR, f"nothing publishes {topic}; start the synchronizer in this namespace and domain"
        elif self._is_starved and self._wanted():
            level, message = OK, "running, but no frames come from the synchronizer"
        elif all(after > before + 1 for before, after in pairwise(self._drop_counts)):  # a burst is not slowness
            level, message = WARN, "slower than the cameras; taking the newest frames"
        else:
            level, message = OK, "running" if self._wanted() else "idle: no output has a subscriber"
        self._error = ""
        latency = {"latency_ms": f"{1e3 * sum(latencies_s) / len(latencies_s):.1f}"} if latencies_s else {}
        yield Status(
            "stage", level, message, self._facts() | {"processed": self._processed, "dropped": dropped} | latency
        )

"""Publishes what is wrong with the camera's picture."""

from collections.abc import Iterator
from typing import Any

from fusion_msgs.msg import Degradation

from fusion_core.frames import FrameSet
from fusion_core.health.status import OK, WARN, Status
from fusion_nodes.conversions import degradation_message
from fusion_nodes.inference_node import InferenceNode
from fusion_nodes.vision_conversions import classification_message


class DegradationNode(InferenceNode):
    node_name = "degradation"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._offer_result("fusion/degradation", Degradation, degradation_message)
        self._offer_vision_result("fusion/classification", "Classification", classification_message)
        self._latest: Any = None

    def _wanted(self) -> bool:
        """Always, because the diagnostics show the class."""
        return True

    def _publish(self, frames: FrameSet) -> None:
        self._latest = degradation = self.stages["degradation"](frames)
        if degradation:
            self._publish_results(degradation, frames)

    def _statuses(self) -> Iterator[Status]:
        yield from super()._statuses()
        if (latest := self._latest) and not self._is_starved:
            yield Status("class", OK if latest.label == "clear" else WARN, latest.label, latest.record()["scores"])
        else:
            yield Status("class", OK, "unknown: the camera has no frame", {})

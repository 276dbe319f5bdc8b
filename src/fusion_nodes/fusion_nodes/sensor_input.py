"""One camera's subscription, which follows whatever its publisher offers: raw or compressed, reliable or not."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from fusion_core.camera import Camera
from fusion_core.errors import FusionError
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import info_topic
from fusion_core.sources.records import COMPRESSED_IMAGE, IMAGE
from fusion_nodes import qos

_TYPES = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}
_LOST_AFTER_S = 1.5
EXPLAIN_AFTER_S = 3.0


def resolve_topic(node: Any, topic: str) -> str:
    """The full name, after the node's namespace and remappings."""
    try:
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError):
        raise FusionError(f"'{topic}' is not a valid topic name") from None


class SensorInput:
    def __init__(self, node: Any, topic: str, on_image: Callable[[Any], None]) -> None:
        self._node, self._on_image = node, on_image
        self.topic = resolve_topic(node, topic)
        self._forms = [self.topic, resolve_topic(node, f"{topic}/compressed"), f"{self.topic}/compressed"]
        info = resolve_topic(node, info_topic(topic))
        if info == node.resolve_topic_name(info_topic(topic), only_expand=True):  # not remapped, so follow the image
            info = info_topic(self.topic)
        self._info = node.create_subscription(CameraInfo, info, self._on_info, qos.SENSOR_BEST_EFFORT)
        self._images: Any = None
        self._arrivals_s: deque[float] = deque(maxlen=30)
        self._opened_s = time.monotonic()
        self.connection: tuple[str, str, bool] | None = None
        """The topic, the type, and whether it is reliable."""
        self.camera: Camera | None = None
        self.clock_offset_s = 0.0
        """The last stamp less its time of arrival. Only differences between sensors mean anything."""
        self.received = 0

    @property
    def silence_s(self) -> float:
        return time.monotonic() - (self._arrivals_s[-1] if self._arrivals_s else self._opened_s)

    @property
    def state(self) -> str:
        return "waiting" if not self.received else "lost" if self.silence_s > _LOST_AFTER_S else "live"

    @property
    def rate_hz(self) -> float:
        arrivals = self._arrivals_s
        return (len(arrivals) - 1) / (arrivals[-1] - arrivals[0]) if self.state == "live" and len(arrivals) > 1 else 0.0

    def follow_publishers(self) -> None:
        """Only one form is subscribed, raw first, so that a driver does not compress for nothing."""
        if (offer := self._offer()) and offer != self.connection:
            self._unsubscribe()
            self._opened_s = time.monotonic()
            topic, kind, reliable = self.connection = offer
            profile = qos.SENSOR_RELIABLE if reliable else qos.SENSOR_BEST_EFFORT
            self._images = self._node.create_subscription(_TYPES[kind], topic, self._receive, profile)
            self._node.get_logger().info(f"Reading {topic} ({'reliable' if reliable else 'best effort'})")

    def explain_silence(self) -> str:
        """The likely cause, once nothing has come for a while; otherwise empty."""
        self.follow_publishers()
        if min(self.silence_s, time.monotonic() - self._opened_s) < EXPLAIN_AFTER_S:
            return ""
        if offer := self._offer():
            return f"{offer[0]} has a publisher, but no frames arrive. For large ones the driver needs fastdds.xml"
        topics = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if _TYPES.keys() & kinds and "/fusion/" not in name and self._node.count_publishers(name)
        ]
        return f"nothing publishes images on {self.topic}. The image topics are: {', '.join(topics) or 'none'}"

    def close(self) -> None:
        self._unsubscribe()
        self._node.destroy_subscription(self._info)

    def _offer(self) -> tuple[str, str, bool] | None:
        for topic in self._forms:
            if publishers := [p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in _TYPES]:
                reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers)
                return topic, publishers[0].topic_type, reliable
        return None

    def _unsubscribe(self) -> None:
        if self._images is not None:
            self._node.destroy_subscription(self._images)

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._arrivals_s.append(time.monotonic())
        self.clock_offset_s = stamp_ns(message) / 1e9 - self._arrivals_s[-1]
        self._on_image(message)

    def _on_info(self, info: Any) -> None:
        self.camera = Camera.from_info(info)

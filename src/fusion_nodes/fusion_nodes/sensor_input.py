"""One sensor's subscriptions, which follow whatever its publisher offers: raw or compressed, reliable or not."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from fusion_core.errors import FusionError
from fusion_core.intake import EXPLAIN_AFTER_S
from fusion_core.rig_settings import info_topic
from fusion_core.sonar.ping import PING
from fusion_core.sources.message_types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE
from fusion_nodes import qos

FRAME_TYPES: dict[str, Any] = {IMAGE: Image, COMPRESSED_IMAGE: CompressedImage}
if find_spec("marine_acoustic_msgs"):
    FRAME_TYPES[PING] = import_module("marine_acoustic_msgs.msg").ProjectedSonarImage


def resolve_topic(node: Any, topic: str) -> str:
    """The full name, after the node's namespace and remappings."""
    try:
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError):
        raise FusionError(f"'{topic}' is not a valid topic name") from None


class _Follower:
    """Subscribes to the first of `topics` that is published, so that a driver does not compress for nothing."""

    def __init__(self, node: Any, topics: Sequence[str], types: Mapping[str, Any], receive: Callable[[Any], None]):
        self._node, self._topics, self._types, self._receive = node, topics, types, receive
        self._subscription: Any = None
        self._connection: tuple[str, str, Any] | None = None

    def offer(self) -> tuple[str, str, Any] | None:
        """The topic, the type, and the QoS that every publisher there matches."""
        for topic in self._topics:
            if publishers := [p for p in self._node.get_publishers_info_by_topic(topic) if p.topic_type in self._types]:
                kind, offered = publishers[0].topic_type, [publisher.qos_profile for publisher in publishers]
                if any(profile.reliability != ReliabilityPolicy.RELIABLE for profile in offered):
                    return topic, kind, qos.SENSOR_BEST_EFFORT
                is_latched = all(profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for profile in offered)
                return topic, kind, qos.LATCHED if is_latched and kind == CAMERA_INFO else qos.SENSOR_RELIABLE
        return None

    def follow(self) -> tuple[str, str, Any] | None:
        """The new connection, if it changed."""
        if not (offer := self.offer()) or offer == self._connection:
            return None
        self.close()
        topic, kind, profile = self._connection = offer
        self._subscription = self._node.create_subscription(self._types[kind], topic, self._receive, profile)
        return offer

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)


class SensorInput:
    def __init__(self, node: Any, topic: str, on_image: Callable[[Any], None], on_info: Callable[[Any], None]) -> None:
        self._node, self.topic = node, resolve_topic(node, topic)
        forms = [self.topic, resolve_topic(node, f"{topic}/compressed"), f"{self.topic}/compressed"]
        info = resolve_topic(node, info_topic(topic))
        if info == node.resolve_topic_name(info_topic(topic), only_expand=True):  # not remapped, so follow the image
            info = info_topic(self.topic)
        self._images = _Follower(node, forms, FRAME_TYPES, on_image)
        self._info = _Follower(node, [info], {CAMERA_INFO: CameraInfo}, on_info)
        self._opened_s = time.monotonic()

    def follow_publishers(self) -> None:
        self._info.follow()
        if connection := self._images.follow():
            self._opened_s = time.monotonic()
            manner = "best effort" if connection[2] is qos.SENSOR_BEST_EFFORT else "reliable"
            self._node.get_logger().info(f"Reading {connection[0]} ({manner})")

    def explain_silence(self, silence_s: float) -> str:
        """The likely cause, once nothing has come for a while; otherwise empty."""
        self.follow_publishers()
        if min(silence_s, time.monotonic() - self._opened_s) < EXPLAIN_AFTER_S:
            return ""
        if offer := self._images.offer():
            if math.isfinite(silence_s):
                return f"frames on {offer[0]} have stopped; check that its driver is alive"
            return f"{offer[0]} has a publisher, but no frames arrive. For large ones the driver needs fastdds.xml"
        for publisher in self._node.get_publishers_info_by_topic(self.topic):
            cure = "install marine_acoustic_msgs" if publisher.topic_type == PING else "name a topic of images"
            return f"{self.topic} is a {publisher.topic_type}, which cannot be read; {cure}"
        topics = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if {*FRAME_TYPES, PING} & set(kinds) and "/fusion/" not in name and self._node.count_publishers(name)
        ]
        return f"nothing publishes images on {self.topic}. The image topics are: {', '.join(topics) or 'none'}"

    def close(self) -> None:
        self._images.close()
        self._info.close()

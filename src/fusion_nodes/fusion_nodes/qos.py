"""Every QoS profile that the nodes use."""

from collections.abc import Iterable, Iterator
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, ReliabilityPolicy, qos_check_compatible

SENSOR_RELIABLE = QoSProfile(depth=5, reliability=ReliabilityPolicy.RELIABLE)
SENSOR_BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Matches every publisher, but is used only where one of them is not reliable."""
PICTURES = QoSProfile(depth=3, reliability=ReliabilityPolicy.RELIABLE)
"""Reliable, because rviz subscribes so; shallow, so that a slow reader gets recent pictures."""
NEWEST_ONLY = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)
RESULTS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
LATCHED = QoSProfile(depth=100, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For what is published once: static transforms, and some drivers' camera_info."""


def mismatches(node: Any, topics: Iterable[str]) -> Iterator[str]:
    """Each subscriber of `topics` that asks for more than a publisher offers, and so gets nothing."""
    for topic in topics:
        for reader in node.get_subscriptions_info_by_topic(topic):
            for writer in node.get_publishers_info_by_topic(topic):
                verdict, reason = qos_check_compatible(writer.qos_profile, reader.qos_profile)
                if verdict == QoSCompatibility.ERROR:
                    yield (
                        f"QoS mismatch on {topic}: {reader.node_name} gets nothing from {writer.node_name} "
                        f"({reason.removeprefix('ERROR: ').rstrip(';')}). Subscribe as the publisher offers"
                    )

"""Every QoS profile that the nodes use."""

from rclpy.qos import QoSProfile, ReliabilityPolicy

SENSOR_RELIABLE = QoSProfile(depth=5, reliability=ReliabilityPolicy.RELIABLE)
SENSOR_BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Matches every publisher, but is used only where one of them is not reliable."""
PICTURES = QoSProfile(depth=3, reliability=ReliabilityPolicy.RELIABLE)
"""Reliable, because rviz subscribes so; shallow, so that a slow reader gets recent pictures."""
NEWEST_ONLY = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)
RESULTS = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)

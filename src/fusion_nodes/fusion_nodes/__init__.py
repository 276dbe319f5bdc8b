"""Thin ROS 2 nodes around fusion_core."""

"""The UAV rig: thermal and visible topics in, a fused image and detections out."""

from launch import LaunchDescription

from fusion_nodes.launching import describe_rig


def generate_launch_description() -> LaunchDescription:
    return describe_rig("uav", sensors=["visible", "thermal"], stages=["fusion", "detector"])

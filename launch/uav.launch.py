"""The UAV rig: thermal and visible topics in, a fused image, detections and a degradation class out."""

from launch import LaunchDescription

from fusion_nodes.launching import describe_rig


def generate_launch_description() -> LaunchDescription:
    stages = ["fusion", "detector", "degradation"]
    return describe_rig({"uav": ["visible", "thermal"]}, nodes=stages, models=stages)

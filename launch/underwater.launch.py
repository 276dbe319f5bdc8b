"""The underwater rig: a camera and a sonar in; detections joined by bearing, a picture of both and markers out."""

from launch import LaunchDescription

from fusion_nodes.launching import describe_rig


def generate_launch_description() -> LaunchDescription:
    return describe_rig(
        {"underwater": ["optical", "sonar"]}, nodes=["fusion", "detector"], models=["detector", "sonar"]
    )

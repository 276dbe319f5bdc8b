"""`python -m fusion_nodes RIG`: a whole rig in one process, with frames handed over in memory."""

import argparse
import sys
from collections.abc import Iterator

from rclpy.utilities import remove_ros_args

from fusion_nodes.detector_node import DetectorNode
from fusion_nodes.fusion_node import FusionNode
from fusion_nodes.process import spin
from fusion_nodes.rig_node import RigNode
from fusion_nodes.synchronizer_node import Listener, SynchronizerNode


def compose(rig: str) -> Iterator[RigNode]:
    """The synchronizer comes last, so that no frame arrives before the models are loaded."""
    listeners: list[Listener] = []
    fusion = FusionNode(rig, listeners)
    yield fusion
    yield DetectorNode(rig, listeners, fusion.stages)
    yield SynchronizerNode(rig, listeners)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m fusion_nodes",
        description="Run a live rig.",
        epilog="Parameters follow --ros-args, as in -p model:=paper.",
    )
    parser.add_argument("rig", nargs="?", default="uav", help="a shipped rig's name or a rig file")
    spin(lambda: compose(parser.parse_args(remove_ros_args(sys.argv)[1:]).rig))


if __name__ == "__main__":
    main()

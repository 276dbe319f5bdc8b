"""`make demo`: a rig and a player in processes of their own, and a subscriber that saves what the rig publishes."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import rclpy
import typer
from fusion_msgs.msg import DetectionArray
from sensor_msgs.msg import CompressedImage

from fusion_core.cli.common import Recording, output, run_app
from fusion_core.errors import FusionError
from fusion_core.files import write_atomically
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import load_rig
from fusion_core.sources.opening import open_source
from fusion_nodes import qos
from fusion_nodes.harness import PLAYER, RIG, isolated_node, running, wait_for


def _ros_arguments(**texts: object) -> list[str]:
    """Text parameters, quoted so that YAML leaves them as they are."""
    quoted = {name: str(text).replace("'", "''") for name, text in texts.items()}
    return ["--ros-args", *(part for name, text in quoted.items() for part in ("-p", f"{name}:='{text}'"))]


def demo(rig: str, recording: Recording, out: Annotated[Path, typer.Option()]) -> None:
    open_source(recording, load_rig(rig))  # fails early and clearly
    pictures, labels = Counter[str](), Counter[str]()

    def save(folder: str, message: Any) -> None:
        write_atomically(out / folder / f"{stamp_ns(message)}.jpg", bytes(message.data))
        pictures[folder] += 1

    def count(message: Any) -> None:
        labels.update(detection.label for detection in message.detections)

    with isolated_node("demo_viewer") as node:
        for topic, folder in (("image", "fused"), ("annotated", "annotated")):
            node.create_subscription(CompressedImage, f"fusion/{topic}/compressed", partial(save, folder), qos.RESULTS)
        node.create_subscription(DetectionArray, "fusion/detections", count, qos.RESULTS)
        playing = [*PLAYER, *_ros_arguments(config=rig, input=recording), "-p", "wait_s:=60.0"]
        with running(playing) as player, running([*RIG, rig]) as process:
            wait_for(lambda: node.count_publishers("fusion/synchronized"), process)
            while player.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.1)
    if not pictures:
        raise FusionError("the rig published no pictures; its own messages are above")
    found = ", ".join(f"{number} {label}" for label, number in labels.most_common()) or "none"
    output.print(f"\n{pictures['annotated']} frames came back over ROS 2 topics. Detections: {found}.")
    output.print(f"The pictures are in {out / 'annotated'} and {out / 'fused'}")


if __name__ == "__main__":
    run_app(lambda: typer.run(demo))

"""`make demo`: a rig and a player in processes of their own, and a subscriber that saves what the rig publishes."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import rclpy
import typer
from fusion_msgs.msg import DetectionArray
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage

from fusion_core.cli.common import Recording, output, run_app
from fusion_core.errors import FusionError
from fusion_core.files import write_atomically
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import load_rig
from fusion_core.sources.opening import open_source
from fusion_nodes import qos
from fusion_nodes.environment import isolate

_START_TIMEOUT_S = 60.0
RIG = [sys.executable, "-m", "fusion_nodes"]
PLAYER = [sys.executable, "-c", "from fusion_nodes.executables import player; player()"]


@contextmanager
def running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def ros_arguments(**texts: object) -> list[str]:
    """Text parameters, quoted so that YAML leaves them as they are."""
    quoted = {name: str(text).replace("'", "''") for name, text in texts.items()}
    return ["--ros-args", *(part for name, text in quoted.items() for part in ("-p", f"{name}:='{text}'"))]


def demo(rig: str, recording: Recording, out: Annotated[Path, typer.Option()]) -> None:
    open_source(recording, load_rig(rig))  # fails early and clearly
    isolate()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("demo_viewer")
    pictures, labels = Counter[str](), Counter[str]()

    def save(folder: str, message: Any) -> None:
        write_atomically(out / folder / f"{stamp_ns(message)}.jpg", bytes(message.data))
        pictures[folder] += 1

    for topic, folder in (("image", "fused"), ("annotated", "annotated")):
        node.create_subscription(
            CompressedImage, f"fusion/{topic}/compressed", lambda m, f=folder: save(f, m), qos.RESULTS
        )
    node.create_subscription(
        DetectionArray, "fusion/detections", lambda m: labels.update(d.label for d in m.detections), qos.RESULTS
    )

    with running([*RIG, rig]) as rig_process:
        deadline_s = time.monotonic() + _START_TIMEOUT_S
        while not node.count_publishers("fusion/synchronized"):
            if rig_process.poll() is not None or time.monotonic() > deadline_s:
                raise FusionError("the rig did not start; its own message is above")
            rclpy.spin_once(node, timeout_sec=0.1)
        with running([*PLAYER, *ros_arguments(config=rig, input=recording)]) as player:
            while player.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.1)
    node.destroy_node()
    rclpy.shutdown()
    if not pictures:
        raise FusionError("the rig published no pictures; its own messages are above")
    found = ", ".join(f"{count} {label}" for label, count in labels.most_common()) or "none"
    output.print(f"\n{pictures['annotated']} frames came back over ROS 2 topics. Detections: {found}.")
    output.print(f"The pictures are in {out / 'annotated'} and {out / 'fused'}")


if __name__ == "__main__":
    run_app(lambda: typer.run(demo))

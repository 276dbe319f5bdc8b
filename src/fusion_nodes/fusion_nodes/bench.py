"""`python -m fusion_nodes.bench INPUT`: plays a recording to a rig in another process, and times what comes back."""

import json
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from fusion_msgs.msg import DetectionArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image

from fusion_core.cli.common import Recording, RigOption, output, run_app
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import load_rig
from fusion_core.sources.opening import open_source
from fusion_nodes import qos
from fusion_nodes.conversions import header_of, image_message
from fusion_nodes.harness import isolated_node, running_rig

_MOST_FRAMES_HELD = 64


def bench(
    recording: Recording,
    rig: RigOption = "uav",
    rate_hz: Annotated[float, typer.Option("--rate", min=0.1, max=1000)] = 30.0,
    frames: Annotated[int, typer.Option(min=1, help="The recording is repeated to make this many.")] = 600,
    reliable: Annotated[bool, typer.Option(help="Publish reliably; most drivers do not.")] = False,
) -> None:
    settings = load_rig(rig)
    sets = [
        {sensor: image_message(frame.image, header_of(frame)) for sensor, frame in recorded.frames.items()}
        for recorded in islice(open_source(recording, settings), _MOST_FRAMES_HELD)
    ]
    latencies_ms: dict[str, list[float]] = {"fusion/image": [], "fusion/detections": []}

    def receive(topic: str, message: Any) -> None:
        latencies_ms[topic].append((time.time_ns() - stamp_ns(message)) / 1e6)

    with isolated_node("bench") as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)

        def spin_until(deadline_s: float) -> None:
            while (left_s := deadline_s - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left_s)

        profile = qos.SENSOR_RELIABLE if reliable else qos.SENSOR_BEST_EFFORT
        cameras = {sensor: node.create_publisher(Image, topic, profile) for sensor, topic in settings.topics.items()}
        for topic, kind in zip(latencies_ms, (Image, DetectionArray), strict=True):
            node.create_subscription(kind, topic, partial(receive, topic), qos.RESULTS)
        began_s = time.monotonic()
        with running_rig(node, rig) as process:
            result: dict[str, Any] = {
                "frames": frames,
                "rate_hz": rate_hz,
                "start_s": round(time.monotonic() - began_s, 2),
            }
            spin_until(first_s := time.monotonic() + 1)
            for number in range(frames):
                stamp = node.get_clock().now().to_msg()
                for sensor, message in sets[number % len(sets)].items():
                    message.header.stamp = stamp
                    cameras[sensor].publish(message)
                spin_until(first_s + (number + 1) / rate_hz)
            spin_until(time.monotonic() + 1)
            status = Path(f"/proc/{process.pid}/status").read_text()
            result["peak_memory_mb"] = round(int(status.partition("VmHWM:")[2].split()[0]) / 1024)
    for topic, values in latencies_ms.items():
        spread = {f"p{rank}_ms": round(float(np.percentile(values, rank)), 1) for rank in (50, 99) if values}
        result[topic] = {"returned": round(len(values) / frames, 4)} | spread
    output.print(json.dumps(result))


if __name__ == "__main__":
    run_app(lambda: typer.run(bench))

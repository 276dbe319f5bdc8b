"""`python -m fusion_nodes.bench`: plays frames to a rig in another process, and times what comes back."""

import json
import resource
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import typer
from fusion_msgs.msg import DetectionArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from fusion_core.cli.common import RigOption, output, parse_size, run_app
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import stamp_ns
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.simulation.recording import simulated_frames
from fusion_core.sources.opening import open_source
from fusion_nodes import qos
from fusion_nodes.conversions import image_message
from fusion_nodes.harness import RIG, isolated_node, running, wait_for

_MOST_FRAMES_HELD, _SIMULATED_FRAMES = 64, 8
_TOPICS = {"fusion/image": Image, "fusion/detections": DetectionArray}
_DROPOUT_CYCLE_S, _DROPOUT_S = 20, 4


def _memory_mb(pid: int, key: str) -> int:
    return round(int(Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")[2].split()[0]) / 1024)


def _spread(latencies_ms: list[float]) -> dict[str, float]:
    return {f"p{rank}_ms": round(float(np.percentile(latencies_ms, rank)), 1) for rank in (50, 99) if latencies_ms}


def _detector_ms(rig: Rig, sets: list[dict[str, Any]], period_s: float) -> float:
    """What the library takes to the detections, at the same pace, and so with caches as cold."""
    times_s = []
    for number in range(20):
        time.sleep(min(period_s, 0.1))
        recorded = FrameSet({sensor: Frame(image) for sensor, image in sets[number % len(sets)].items()})
        began_s = time.perf_counter()
        rig.stages["detector"](rig.preparer(recorded))
        times_s.append(time.perf_counter() - began_s)
    return round(1e3 * float(np.median(times_s)), 1)


def bench(
    recording: Annotated[Path | None, typer.Argument(metavar="INPUT", help="By default, the rig's simulation.")] = None,
    rig: RigOption = "uav",
    size: Annotated[str | None, typer.Option(help="WIDTHxHEIGHT of the simulated main camera.")] = None,
    rate_hz: Annotated[float, typer.Option("--rate", min=0.1, max=1000)] = 30.0,
    every: Annotated[int, typer.Option(min=1, help="The other sensors send only every Nth frame.")] = 1,
    frames: Annotated[int, typer.Option(min=1, help="The input is repeated to make this many.")] = 600,
    reliable: Annotated[bool, typer.Option(help="Publish reliably; most drivers do not.")] = False,
    dropouts: Annotated[bool, typer.Option(help="Each sensor in turn stops for 4 s in 20: a soak test.")] = False,
    memory_cap_mb: Annotated[int | None, typer.Option(min=1, help="A limit on the rig's data segment.")] = None,
) -> None:
    settings = load_rig(rig)
    cv2.setNumThreads(1)
    if recording:
        recorded = islice(open_source(recording, settings), _MOST_FRAMES_HELD)
        sets = [{sensor: frame.image for sensor, frame in one.frames.items()} for one in recorded]
    else:
        sets = list(simulated_frames(settings.sensor_names, _SIMULATED_FRAMES, parse_size(size)))
    result: dict[str, Any] = {"frames": frames, "rate_hz": rate_hz}
    result["library_to_detections_ms"] = _detector_ms(Rig(settings), sets, 1 / rate_hz)
    messages = [{sensor: image_message(image, Header(frame_id=sensor)) for sensor, image in s.items()} for s in sets]
    arrivals: dict[str, list[tuple[int, float]]] = {topic: [] for topic in _TOPICS}

    def receive(topic: str, message: Any) -> None:
        arrivals[topic].append((stamp_ns(message), (time.time_ns() - stamp_ns(message)) / 1e6))

    with isolated_node("bench") as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        profile = qos.SENSOR_RELIABLE if reliable else qos.SENSOR_BEST_EFFORT
        cameras = {sensor: node.create_publisher(Image, topic, profile) for sensor, topic in settings.topics.items()}
        for topic, kind in _TOPICS.items():
            node.create_subscription(kind, topic, partial(receive, topic), qos.RESULTS)

        def send(number: int, until_s: float, stopped: str = "") -> None:
            stamp = node.get_clock().now().to_msg()
            for sensor, message in messages[number % len(messages)].items():
                if sensor != stopped and (number % every == 0 or sensor == settings.sensor_names[0]):
                    message.header.stamp = stamp
                    cameras[sensor].publish(message)
            spin_until(until_s)

        def spin_until(deadline_s: float) -> None:
            executor.spin_once(timeout_sec=0)
            while (left_s := deadline_s - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left_s)

        def answers() -> bool:
            send(0, time.monotonic() + max(1 / rate_hz, 0.03))
            return all(arrivals.values())

        began_s = time.monotonic()
        with running([*RIG, rig]) as process:
            if memory_cap_mb:
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (memory_cap_mb << 20,) * 2)
            wait_for(answers, process)
            result["first_output_s"] = round(time.monotonic() - began_s, 2)
            spin_until(first_s := time.monotonic() + 1)
            first_ns, marks = time.time_ns(), []
            for number in range(frames):
                cycle, phase_s = divmod(number / rate_hz, _DROPOUT_CYCLE_S)
                is_out = dropouts and phase_s > _DROPOUT_CYCLE_S - _DROPOUT_S
                send(
                    number, first_s + (number + 1) / rate_hz, settings.sensor_names[int(cycle) % len(cameras)] * is_out
                )
                if (number + 1) % max(frames // 4, 1) == 0:
                    marks.append((time.time_ns(), _memory_mb(process.pid, "VmRSS")))
            result["sent_hz"] = round(frames / (time.monotonic() - first_s), 1)
            spin_until(time.monotonic() + 1)
            result["peak_memory_mb"] = _memory_mb(process.pid, "VmHWM")
    for topic, values in arrivals.items():
        latencies_ms = [latency for stamp, latency in values if stamp >= first_ns]
        result[topic] = {"returned": round(len(latencies_ms) / -(-frames // every), 4)} | _spread(latencies_ms)
    result["quarters"] = [
        {"memory_mb": memory} | _spread([ms for stamp, ms in arrivals["fusion/detections"] if start <= stamp < end])
        for start, (end, memory) in zip([first_ns, *(end for end, _ in marks)], marks, strict=False)
    ]
    output.print(json.dumps(result))


if __name__ == "__main__":
    run_app(lambda: typer.run(bench))

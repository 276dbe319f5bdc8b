"""Times each stage and the whole rig beside stock YOLO26n, interleaved, so that the ratios hold when times drift."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Array, Size
from fusion_core.models.model import Model
from fusion_core.rig import Rig
from fusion_core.rig_settings import STAGES, RigSettings
from fusion_core.simulation.street import shots

BASELINE_SIZE = (640, 480)
_FRAMES = 30
_WARM_UP_ROUNDS, _LEAST_ROUNDS = 2, 3
# In a process of its own, because this package never imports torch.
_EXPORT_BASELINE = (
    "from ultralytics import YOLO; YOLO('yolo26n.yaml').export(format='onnx', imgsz=(480, 640), simplify=False)"
)


def _baseline() -> Model | None:
    if find_spec("ultralytics") is None:
        return None
    with TemporaryDirectory() as folder:
        quiet = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
        done = subprocess.run(
            [sys.executable, "-c", _EXPORT_BASELINE], cwd=folder, env=os.environ | quiet, capture_output=True, text=True
        )
        if done.returncode:
            raise FusionError(f"Ultralytics could not export YOLO26n: {done.stderr.strip()[-300:]}")
        return Model(Path(folder) / "yolo26n.onnx", "detector", "cpu", threads=1)


def benchmark(settings: RigSettings, size: Size = BASELINE_SIZE, seconds: float = 6.0) -> dict[str, Any]:
    """Mean milliseconds on the simulated street. A `network` is the graph alone, a `stage` is arrays to results."""
    cv2.setNumThreads(settings.threads)
    pairs = [{s: cv2.resize(getattr(shot, s), size) for s in settings.sensor_names} for shot in shots(_FRAMES)]
    pairs += pairs[::-1]  # back and forth, so that tracks never jump
    rig, parts = Rig(settings), Rig(settings)
    jobs: dict[str, Callable[[dict[str, Array]], object]] = {"uav_rig": lambda pair: rig(**pair)}
    for name in STAGES:
        stage = parts.stages[name]
        jobs[f"{name}_stage"] = partial(
            lambda stage, pair: stage(FrameSet({s: Frame(p) for s, p in pair.items()})), stage
        )
        jobs[f"{name}_network"] = partial(_run_network, stage.model, _noise(stage.input_shape(size)))
    if baseline := _baseline():
        jobs["yolo26n"] = partial(_run_network, baseline, _noise((3, *BASELINE_SIZE[::-1])))

    rounds: list[list[float]] = []
    deadline_s = time.perf_counter() + seconds
    while len(rounds) < _WARM_UP_ROUNDS + _LEAST_ROUNDS or time.perf_counter() < deadline_s:
        pair, times_s = pairs[len(rounds) % len(pairs)], []
        for name, job in jobs.items():
            if name.endswith(("network", "yolo26n")):  # networks are compared with warm caches, ours and theirs alike
                job(pair)
            began_s = time.perf_counter()
            job(pair)
            times_s.append(time.perf_counter() - began_s)
        rounds.append(times_s)
    times_ms = dict(zip(jobs, (1e3 * np.mean(rounds[_WARM_UP_ROUNDS:], axis=0)).tolist(), strict=True))

    device = rig.stages["detector"].model.device
    result = {
        "size": list(size),
        "threads": settings.threads,
        "device": device,
        "rounds": len(rounds) - _WARM_UP_ROUNDS,
    }
    result["ms"] = {name: round(value, 3) for name, value in times_ms.items()}
    if baseline:
        result["share_of_yolo26n"] = {name: round(value / times_ms["yolo26n"], 4) for name, value in times_ms.items()}
        if (size, settings.threads, device) == (BASELINE_SIZE, 1, "cpu"):  # the figure is defined for these alone
            result["uav_speedup_over_yolo26n"] = round(times_ms["yolo26n"] / times_ms["uav_rig"], 3)
    return result


def _noise(shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(0).random(shape, np.float32)


def _run_network(model: Model, planes: Array, _pair: object) -> Array:
    return model(planes)

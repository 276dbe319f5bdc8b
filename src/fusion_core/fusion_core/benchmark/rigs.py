"""Mean milliseconds on simulated scenes. A `network` is the graph alone, and a `stage` is arrays to results."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from fusion_core.benchmark import peers
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Array, Image, Size
from fusion_core.models.model import Model
from fusion_core.preparation import make_preparer
from fusion_core.rig import Rig
from fusion_core.rig_settings import RigSettings
from fusion_core.simulation.recording import HARBOUR_GEOMETRY, simulated_frames

Images = dict[str, Image]
Job = Callable[[Images], object]
_PLANS = {"uav": ((640, 480), 30, 5.0), "polarization": ((2448, 2048), 3, 1.5), "underwater": ((1280, 720), 10, 1.5)}
"""Each family's usual size, how many frames to make, and for how many seconds to time them."""
_WARM_UP_ROUNDS, _LEAST_ROUNDS = 2, 3


def benchmark(rigs: Sequence[RigSettings], size: Size | None = None) -> dict[str, Any]:
    """The UAV rig's parts have plain names, and the other rigs' parts start with their family."""
    baseline, threads = peers.yolo26n(), rigs[0].threads
    cv2.setNumThreads(threads)
    result: dict[str, Any] = {"threads": threads, "sizes": {}, "ms": {}}
    for settings in rigs:
        family = settings.family
        usual, count, seconds = _PLANS[family]
        frames = list(simulated_frames(settings.sensor_names, count, size or usual))
        rig = Rig(settings.changed(HARBOUR_GEOMETRY) if settings.sensor_names == ["optical", "sonar"] else settings)
        jobs = _jobs(rig, frames[0], "" if family == "uav" else f"{family}_")
        if baseline:
            jobs["yolo26n"] = partial(_run_network, baseline, _noise((3, *peers.YOLO_SIZE[::-1])))
        if "mosaic" in settings.sensors and (peer := peers.polanalyser()):
            jobs["polanalyser"] = partial(lambda stokes, images: stokes(images["mosaic"]), peer)
        times_ms = _time(jobs, frames + frames[::-1], seconds)  # back and forth, so that tracks never jump
        result["device"] = device = rig.stages["detector"].model.device
        result["sizes"][family] = list(size or usual)
        result["ms"] = {name: round(value, 3) for name, value in times_ms.items()} | result["ms"]
        if baseline:
            shares = {name: round(value / times_ms["yolo26n"], 4) for name, value in times_ms.items()}
            result.setdefault("share_of_yolo26n", {}).update(shares)
        if baseline and (family, size or usual, threads, device) == ("uav", peers.YOLO_SIZE, 1, "cpu"):  # as defined
            result["uav_speedup_over_yolo26n"] = round(times_ms["yolo26n"] / times_ms["uav_rig"], 3)
        if "polanalyser" in times_ms:
            result["stokes_speedup_over_polanalyser"] = round(times_ms["polanalyser"] / times_ms["stokes"], 1)
    return result


def _jobs(rig: Rig, example: Images, prefix: str) -> dict[str, Job]:
    parts = Rig(rig.settings)

    def from_arrays(run: Callable[[Any], object]) -> Job:
        prepare = make_preparer(rig.settings)  # a shared one would see each frame again, as if the cameras had frozen
        return lambda images: run(prepare(FrameSet({sensor: Frame(image) for sensor, image in images.items()})))

    def stokes(frames: Any) -> object:
        return [frames.values(quantity) for quantity in frames.quantities]

    jobs: dict[str, Job] = {f"{rig.settings.family}_rig": lambda images: rig(**images)}
    if rig.settings.family == "polarization":
        jobs["stokes"] = from_arrays(stokes)
    for name in rig.settings.stages:
        stage = parts.stages[name]
        jobs[f"{prefix}{name}_stage"] = from_arrays(stage)
        from_arrays(stage)(example)
        for model, part in zip(stage.models, (name, "sonar"), strict=False):
            jobs[f"{prefix}{part}_network"] = partial(_run_network, model, _noise(model.last_shape))
    return jobs


def _time(jobs: dict[str, Job], frames: Sequence[Images], seconds: float) -> dict[str, float]:
    rounds: list[list[float]] = []
    deadline_s = time.perf_counter() + seconds
    while len(rounds) < _WARM_UP_ROUNDS + _LEAST_ROUNDS or time.perf_counter() < deadline_s:
        images, times_s = frames[len(rounds) % len(frames)], []
        for name, job in jobs.items():
            if name.endswith(("network", "yolo26n")):  # networks are compared with warm caches, ours and theirs alike
                job(images)
            began_s = time.perf_counter()
            job(images)
            times_s.append(time.perf_counter() - began_s)
        rounds.append(times_s)
    return dict(zip(jobs, (1e3 * np.mean(rounds[_WARM_UP_ROUNDS:], axis=0)).tolist(), strict=True))


def _noise(shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(0).random(shape, np.float32)


def _run_network(model: Model, planes: Array, _images: Images) -> Array:
    return model(planes)

"""Classifying files on all cores, or on a Ray cluster."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path

import cv2
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from fusion_core.errors import FusionError
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import looks_radiometric, to_picture
from fusion_core.images.types import Image
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Device, Model
from fusion_core.sources.listing import dji_sensor
from fusion_core.stages.degradation import DegradationSettings, DegradationStage
from fusion_core.triage.table import UNREADABLE, Row

_FILES_A_TASK, _TASKS_A_WORKER = 8, 6


@lru_cache(maxsize=1)
def open_classifier(model: str, device: Device) -> DegradationStage:
    cv2.setNumThreads(1)
    opened = Model(find_model("degradation", model), "degradation", device)
    return DegradationStage(opened, opened.metadata.sensors, DegradationSettings())


def _read_photograph(path: Path) -> Image:
    image = read_image(path)
    if dji_sensor(path) == "thermal" or looks_radiometric(image):
        raise FusionError("it looks thermal, and the classes are for visible light")
    return to_picture(image, "visible")


def _classify(paths: list[Path], model: str, device: Device) -> list[Row]:
    stage, rows = open_classifier(model, device), []
    for path in paths:
        try:
            picture = _read_photograph(path)
        except FusionError as error:
            rows.append(Row(path, f"{UNREADABLE}: {' '.join(str(error).removeprefix(f'{path}: ').split())}"))
        else:
            scores = stage.scores(picture)
            rows.append(Row(path, stage.model.metadata.labels[scores.argmax()], scores.tolist()))
    return rows


@contextmanager
def _backend(ray_address: str | None) -> Iterator[str]:
    if ray_address is None:
        yield "threading"  # decoding and inference both release the interpreter
        return
    if ray_address == "local":  # starting a cluster makes Ray ask cloud providers' metadata services where it is
        raise FusionError("--ray joins a running cluster; on one machine, all cores are used without it")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
        from ray.util.joblib import register_ray
    except ImportError:
        raise FusionError("--ray needs Ray: pip install 'fusion_core[ray]'") from None
    try:
        ray.init(ray_address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise FusionError(f"cannot reach a Ray cluster at '{ray_address}': {error}") from None
    try:
        register_ray()
        yield "ray"
    finally:
        ray.shutdown()


def classify(
    paths: Iterable[Path], model: str, device: Device, jobs: int = -1, ray_address: str | None = None
) -> Iterator[list[Row]]:
    """In order, a round at a time, so that memory does not grow with the archive."""
    files = iter(paths)
    tasks = iter(lambda: list(islice(files, _FILES_A_TASK)), [])
    with _backend(ray_address) as backend, parallel_config(backend), Parallel(jobs, batch_size=1) as parallel:
        while batches := list(islice(tasks, _TASKS_A_WORKER * effective_n_jobs(jobs))):
            yield from parallel(delayed(_classify)(batch, model, device) for batch in batches)

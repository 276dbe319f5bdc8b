"""What the rigs are timed beside, where it is installed."""

import os
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Image
from fusion_core.models.model import Model

YOLO_SIZE = (640, 480)
# In a process of its own, because this package never imports torch.
_EXPORT = "from ultralytics import YOLO; YOLO('yolo26n.yaml').export(format='onnx', imgsz=(480, 640), simplify=False)"


def yolo26n() -> Model | None:
    if find_spec("ultralytics") is None:
        return None
    with TemporaryDirectory() as folder:
        quiet = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
        done = subprocess.run(
            [sys.executable, "-c", _EXPORT], cwd=folder, env=os.environ | quiet, capture_output=True, text=True
        )
        if done.returncode:
            raise FusionError(f"Ultralytics could not export YOLO26n: {done.stderr.strip()[-300:]}")
        return Model(Path(folder) / "yolo26n.onnx", "detector", "cpu", threads=1)


def polanalyser() -> Callable[[Image], tuple[Array, Array, Array]] | None:
    """From a mono mosaic to S0, DoLP and AoLP, each of the mosaic's own size."""
    if find_spec("polanalyser") is None:
        return None
    peer = import_module("polanalyser")

    def stokes(mosaic: Image) -> tuple[Array, Array, Array]:
        vectors = peer.calcStokes(peer.demosaicing(mosaic, peer.COLOR_PolarMono), np.radians([0, 45, 90, 135]))
        with np.errstate(all="ignore"):
            return vectors[..., 0], peer.cvtStokesToDoLP(vectors), peer.cvtStokesToAoLP(vectors)

    return stokes

"""An ONNX model with its metadata, on the device that was asked for."""

import ast
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import onnxruntime

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Size
from fusion_core.models.metadata import FORMAT_VERSION, METADATA_KEY, Metadata
from fusion_core.settings import validate

onnxruntime.disable_telemetry_events()

Device = Literal["auto", "cpu", "cuda", "tensorrt", "openvino"]
_PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "openvino": "OpenVINOExecutionProvider",
}
_GIVE_BACK = onnxruntime.RunOptions()
"""For a shape's first run. Later runs use one planned block, and would leave the first one's memory lying idle."""
_GIVE_BACK.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")


class Model:
    def __init__(self, path: Path, task: str, device: Device = "auto", threads: int = 1) -> None:
        self.path = path
        self._session = _open_session(path, device, threads)
        self.device = next(name for name, p in _PROVIDERS.items() if p == self._session.get_providers()[0])
        if device not in ("auto", self.device):
            raise FusionError(f"device '{device}' could not be started; check its driver, or use device 'cpu'")
        self.metadata = _read_metadata(path, self._session.get_modelmeta().custom_metadata_map)
        if self.metadata.task != task:
            raise FusionError(f"{path} is a {self.metadata.task} model, but this stage needs a {task} model")
        self.last_shape: tuple[int, ...] = ()
        """Of the latest input, for the benchmark."""
        self._shapes: set[tuple[int, ...]] = set()
        self._input = self._session.get_inputs()[0]
        if len(self._input.shape) != 4:
            raise FusionError(f"{path} does not take an image: its input has shape {self._input.shape}")

    @property
    def fixed_size(self) -> Size | None:
        """The only input size that the graph takes, if it was exported so."""
        height, width = self._input.shape[2:]
        return (width, height) if isinstance(width, int) and isinstance(height, int) else None

    def __call__(self, planes: Array) -> Array:
        """One image as (channel, row, column) in, the first output for it out."""
        options = None if planes.shape in self._shapes else _GIVE_BACK
        self._shapes.add(planes.shape)
        self.last_shape = planes.shape
        batch = planes[None].astype("float16") if self._input.type == "tensor(float16)" else planes[None]
        try:
            output: Array = self._session.run(None, {self._input.name: batch}, options)[0]
        except Exception as error:  # ONNX Runtime's exceptions share no base class
            raise FusionError(f"{self.path} failed on an input of shape {batch.shape}: {error}") from None
        return output[0].astype("float32", copy=False)


def choose_device(device: Device) -> Device:
    if device == "auto":
        return "cuda" if _PROVIDERS["cuda"] in onnxruntime.get_available_providers() else "cpu"
    return device


def _open_session(path: Path, asked: Device, threads: int) -> Any:
    available, device = onnxruntime.get_available_providers(), choose_device(asked)
    if _PROVIDERS[device] not in available:
        usable = ", ".join(name for name, provider in _PROVIDERS.items() if provider in available)
        raise FusionError(
            f"device '{device}' needs a build of ONNX Runtime with {_PROVIDERS[device]}; this has: {usable}"
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle stages must not hold a core
    chain = [device, *["cuda"] * (device == "tensorrt"), *["cpu"] * (device != "cpu")]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=[_PROVIDERS[name] for name in chain])
    except Exception as error:
        cure = "convert it with `fusion-train convert`" if path.suffix == ".pt" else str(error)
        raise FusionError(f"{path} is not a usable ONNX model: {cure}") from None


def _read_metadata(path: Path, properties: Mapping[str, str]) -> Metadata:
    try:
        if METADATA_KEY in properties:
            values = json.loads(properties[METADATA_KEY])
            if values["format_version"] > FORMAT_VERSION:
                raise FusionError(f"{path} has model format {values['format_version']}, from a newer release than this")
        elif "names" in properties:
            values = _from_ultralytics(path, properties)
        else:
            raise FusionError(f"{path} carries no metadata; export it with fusion-train or Ultralytics")
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise FusionError(f"{path} has damaged metadata: {error!r}") from None
    return validate(Metadata, values, path)


def _from_ultralytics(path: Path, properties: Mapping[str, str]) -> dict[str, Any]:
    if properties["task"] != "detect":
        raise FusionError(f"{path} is an Ultralytics '{properties['task']}' model; only 'detect' models can be used")
    names = ast.literal_eval(properties["names"])
    arguments = ast.literal_eval(properties.get("args", "{}"))
    layout = "rows" if properties.get("end2end") == "True" or arguments.get("nms") else "anchors"
    if properties.get("head") == "RTDETRDecoder":
        layout = "shares"
    return {
        "task": "detector",
        "sensors": ["fused"],
        "preprocessing": "unit_rgb",
        "input_side": max(ast.literal_eval(properties["imgsz"])),
        "size_multiple": max(32, int(properties["stride"])),
        "labels": [str(names[index]) for index in sorted(names)],
        "box_layout": layout,
        "licence": properties.get("license", ""),
    }

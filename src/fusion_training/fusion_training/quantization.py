"""A detector in 8-bit integers, which a CPU runs in about half the time."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationMethod, QuantType, quantize_static

from fusion_core.files import write_atomically
from fusion_core.images.types import Array
from fusion_core.models.metadata import METADATA_KEY, Metadata
from fusion_training.export import strip_provenance


class _Batches:
    def __init__(self, examples: Iterable[Array]) -> None:
        self._feeds = ({"planes": planes[None]} for planes in examples)

    def get_next(self) -> Any:
        return next(self._feeds, None)


def quantize(path: Path, metadata: Metadata, examples: Iterable[Array], out: Path) -> None:
    """Each layer's range is measured on `examples`. Weights get 7 bits, because CPUs without VNNI overflow on 8."""
    logging.getLogger().setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        folded, quantized = Path(scratch, "folded.onnx"), Path(scratch, "quantized.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        quantize_static(
            folded,
            quantized,
            _Batches(examples),
            nodes_to_quantize=_body(onnx.load(folded).graph),
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            calibrate_method=CalibrationMethod.MinMax,
            extra_options={"CalibMovingAverage": True},
        )
        model = onnx.load(quantized)
    strip_provenance(model)
    described = metadata.model_copy(update={"training": metadata.training | {"precision": "int8"}})
    onnx.helper.set_model_props(model, {METADATA_KEY: described.model_dump_json()})
    write_atomically(out, model.SerializeToString())


def _body(graph: onnx.GraphProto) -> list[str]:
    """The layers that feed a convolution. Each branch's last one, and the decoding of boxes, stay in floats."""
    feeding: set[str] = set()
    names = []
    for node in reversed(graph.node):
        is_body = node.op_type in ("Conv", "Relu", "Add", "Resize") and node.output[0] in feeding
        if is_body:
            names.append(node.name)
        if is_body or node.op_type == "Conv":
            feeding.update(node.input[: 1 + (node.op_type == "Add")])
    return names

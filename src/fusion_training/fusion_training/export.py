"""From a torch network to one ONNX file in half precision, checked against torch."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import nn

from fusion_core.errors import FusionError
from fusion_core.files import replacing
from fusion_core.models.metadata import METADATA_KEY, Metadata
from fusion_core.models.model import Model
from fusion_core.models.views import view_size
from fusion_core.sensors import SENSORS
from fusion_training.weights import HALF_SUFFIX

_OPSET = 18
_IR_VERSION = 9  # opens in ONNX Runtime 1.16 and later
_CHECK_SIZES = ((96, 160), (416, 288))
_TOLERANCE = 2e-3


def export(network: nn.Module, metadata: Metadata, path: Path) -> float:
    """Writes `path` only if ONNX Runtime agrees with torch, and returns their largest relative difference."""
    network = network.cpu().to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    halved = {name for name, tensor in network.state_dict().items() if tensor.ndim > 1 and tensor.is_floating_point()}
    for name in halved:
        tensor = network.state_dict()[name]
        tensor.copy_(tensor.half())
    model = _trace(network, metadata)
    _store_in_half(model.graph, halved)
    strip_provenance(model)
    model.ir_version = _IR_VERSION
    helper.set_model_props(model, {METADATA_KEY: metadata.model_dump_json()})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
        return _compare(network, Model(partial, metadata.task, "cpu"))


def example_input(metadata: Metadata, height: int, width: int) -> torch.Tensor:
    width, height = view_size(metadata) or (width, height)
    grey = metadata.preprocessing == "unit_luminance"
    channels = sum(1 if grey else SENSORS[sensor].channels for sensor in metadata.sensors)
    return torch.rand(1, channels, height, width, generator=torch.Generator().manual_seed(0))


def _trace(network: nn.Module, metadata: Metadata) -> onnx.ModelProto:
    """Each weight keeps its torch name and batch norms stay apart, for further training; ONNX Runtime folds them."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    sides = {axis: metadata.size_multiple * torch.export.Dim(name) for axis, name in ((2, "rows"), (3, "columns"))}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (example_input(metadata, 256, 320),),
            input_names=["planes"],
            output_names=["output"],
            dynamic_shapes=None if view_size(metadata) else (sides,),
            opset_version=_OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    weights = set(network.state_dict())

    def may_fold(node: Any) -> bool | None:
        reads_weight = any(value is not None and value.name in weights for value in node.inputs)
        return False if reads_weight and node.op_type != "Shape" else None

    optimizer.fold_constants(program.model, should_fold=may_fold)
    optimizer.remove_unused_nodes(program.model)
    return program.model_proto


def _store_in_half(graph: onnx.GraphProto, names: set[str]) -> None:
    for initializer in graph.initializer:
        if (name := initializer.name) in names:
            initializer.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(initializer).astype("f2"), name + HALF_SUFFIX)
            )
            graph.node.insert(0, helper.make_node("Cast", [initializer.name], [name], to=onnx.TensorProto.FLOAT))


def strip_provenance(model: onnx.ModelProto) -> None:
    """The exporter records stack traces, with the paths of the machine that it ran on."""
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]


def _compare(network: nn.Module, model: Model) -> float:
    worst = 0.0
    for size in _CHECK_SIZES:
        planes = example_input(model.metadata, *size)
        with torch.no_grad():
            expected = network(planes)[0].numpy()
        difference = float((np.abs(model(planes[0].numpy()) - expected) / (1 + np.abs(expected))).max())
        if not difference <= _TOLERANCE:
            raise FusionError(f"the ONNX model differs from torch by {difference:.2g} on a {size[1]}x{size[0]} input")
        worst = max(worst, difference)
    return worst

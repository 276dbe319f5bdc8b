"""Loading an exported model back into torch, so that training can continue from what is shipped."""

from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from torch import nn

from fusion_core.errors import FusionError

HALF_SUFFIX = ".half"
"""Marks an initializer that is stored in half precision and cast on load."""


def load_weights(
    network: nn.Module, path: Path, fresh: tuple[str, ...] = (), prefix: str = ""
) -> dict[str, torch.Tensor]:
    """Fills every weight of `network` except those whose name is in `fresh`, and returns all that the file has.

    `prefix` is the network's place inside the file's.
    """
    try:
        initializers = onnx.load(path, format="protobuf", load_external_data=False).graph.initializer
        stored = {i.name.removesuffix(HALF_SUFFIX): torch.tensor(numpy_helper.to_array(i)) for i in initializers}
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise FusionError(f"{path} is not a model exported by fusion-train: {error}") from None
    for name, tensor in network.state_dict(prefix=prefix).items():
        if name in fresh or not tensor.is_floating_point():
            continue
        if name not in stored or stored[name].shape != tensor.shape:
            raise FusionError(
                f"{path} is another network than the recipe's: its '{name}' is missing or of another shape"
            )
        tensor.copy_(stored[name])
    return stored

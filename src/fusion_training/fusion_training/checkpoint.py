"""Checkpoints as safetensors: tensors and JSON only, so that loading one cannot run code."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fusion_core.errors import FusionError
from fusion_core.files import replacing

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.safetensors"


@dataclass
class Checkpoint:
    recipe: dict[str, Any]
    step: int
    seconds: float
    hardware: str
    history: list[dict[str, float]]
    """Mean losses since the entry before, with the step."""
    tensors: dict[str, dict[str, Tensor]]
    """State dicts by role: `network`, `average`, `optimizer`, and for a task that validates `best` and `validation`."""

    def save(self, path: Path) -> None:
        flat = {
            f"{role}/{name}": tensor.detach().cpu().contiguous()
            for role, state in self.tensors.items()
            for name, tensor in state.items()
        }
        header = {key: value for key, value in vars(self).items() if key != "tensors"}
        with replacing(path) as partial, partial.open("wb") as stream:
            stream.write(save(flat, {"fusion": json.dumps({"format_version": FORMAT_VERSION, **header})}))
            stream.flush()
            os.fsync(stream.fileno())

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        tensors: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as stored:
                header = json.loads((stored.metadata() or {})["fusion"])
                for key in stored.keys():  # noqa: SIM118 (not a dict)
                    role, _, name = key.partition("/")
                    tensors.setdefault(role, {})[name] = stored.get_tensor(key).clone()
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise FusionError(f"{path} is not a checkpoint of fusion-train: {error}") from None
        if (version := header.pop("format_version", None)) != FORMAT_VERSION:
            raise FusionError(f"{path} has checkpoint format {version}; this release reads {FORMAT_VERSION}")
        return cls(**header, tensors=tensors)

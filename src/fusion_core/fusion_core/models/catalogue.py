"""Finding a model by name or path."""

from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.settings import suggest

WEIGHTS = Path(__file__).parent / "weights"
"""Holds TASK_NAME.onnx. The NAME of a model that is not the UAV rig's starts with its family."""


def shipped_models(task: str, family: str = "uav") -> dict[str, Path]:
    prefix = f"{task}_" if family == "uav" else f"{task}_{family}_"
    return {path.stem.removeprefix(prefix): path for path in sorted(WEIGHTS.glob(f"{prefix}*.onnx"))}


def find_model(task: str, name_or_path: str, family: str = "uav") -> Path:
    """`fast` and `paper` are those of the family. A full name such as `sonar_fast` serves in any."""
    shipped = shipped_models(task) | shipped_models(task, family)
    path = shipped.get(name_or_path) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise FusionError(
            f"the {task} model '{name_or_path}' is neither a file nor shipped; {suggest(name_or_path, shipped)}"
        )
    return path

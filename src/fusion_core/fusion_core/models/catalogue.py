"""Finding a model by name or path."""

from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.settings import suggest

WEIGHTS = Path(__file__).parent / "weights"
"""Holds TASK_NAME.onnx."""


def shipped_models(task: str) -> dict[str, Path]:
    return {path.stem.removeprefix(f"{task}_"): path for path in sorted(WEIGHTS.glob(f"{task}_*.onnx"))}


def find_model(task: str, name_or_path: str) -> Path:
    shipped = shipped_models(task)
    path = shipped.get(name_or_path) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise FusionError(
            f"the {task} model '{name_or_path}' is neither a file nor shipped; {suggest(name_or_path, shipped)}"
        )
    return path

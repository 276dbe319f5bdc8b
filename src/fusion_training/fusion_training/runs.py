"""A training run from recipe to exported model, all in one folder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import set_seed

from fusion_core.errors import FusionError
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_core.settings import read_yaml, suggest, validate, with_overrides
from fusion_training.checkpoint import FILE_NAME, Checkpoint
from fusion_training.curves import draw_curves
from fusion_training.data.classes import read_classes
from fusion_training.data.layout import locate
from fusion_training.degradation.task import DegradationTask
from fusion_training.detection.task import DetectorTask
from fusion_training.export import export
from fusion_training.fusion.fast_task import FastFusionTask
from fusion_training.fusion.illumination_task import IlluminationTask
from fusion_training.fusion.mlffusion_task import MLFFusionTask
from fusion_training.loop import Trainer, start_accelerator
from fusion_training.polarization.dense_fusion import DenseFusionTask
from fusion_training.polarization.fast_task import FastPolarizationTask
from fusion_training.task import Task
from fusion_training.underwater.style import StyleTask
from fusion_training.weights import load_weights

RECIPES = Path(__file__).parent / "recipes"
MODEL_NAME = "model.onnx"
TASKS: dict[str, type[Task[Any]]] = {
    "detector": DetectorTask,
    "degradation": DegradationTask,
    "fast_fusion": FastFusionTask,
    "mlffusion": MLFFusionTask,
    "illumination": IlluminationTask,
    "dense_fusion": DenseFusionTask,
    "fast_polarization": FastPolarizationTask,
    "style": StyleTask,
}


def make_task(values: Mapping[str, Any], origin: object) -> Task[Any]:
    name = str(values.get("task", ""))
    if name not in TASKS:
        raise FusionError(f"{origin}: task: '{name}' is not known; {suggest(name, TASKS)}")
    return TASKS[name](validate(TASKS[name].recipe_type, values, origin))


def load_task(name_or_path: str, overrides: Mapping[str, Any] | None = None, data: Path | None = None) -> Task[Any]:
    """From a shipped recipe's name or a YAML file, with dotted keys overridden.

    `data` replaces the recipe's sources, and its classes.txt the recipe's labels.
    """
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(name_or_path) or Path(name_or_path)
    if not path.is_file():
        raise FusionError(
            f"the recipe '{name_or_path}' is neither a file nor shipped; {suggest(name_or_path, shipped)}"
        )
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise FusionError(f"{path} is not a recipe: it needs keys such as task, sources and schedule")
    if data:
        values["sources"] = [{"path": locate(data).resolve()}]
        if "labels" in values:
            values["labels"] = read_classes(locate(data)) or values["labels"]
    return make_task(with_overrides(values, overrides or {}), path)


def train(
    task: Task[Any],
    folder: Path,
    on_step: Callable[[int, float], None] = lambda *_: None,
    say: Callable[[str], None] = print,
) -> Path | None:
    """Trains or resumes, then exports. Returns the model's path in the main process."""
    recipe = task.recipe
    accelerator = start_accelerator(recipe.schedule)
    set_seed(recipe.seed)
    resuming = (folder / FILE_NAME).exists()
    network = task.network(pretrained=not resuming and recipe.start_from is None)
    if recipe.start_from and not resuming:
        task.start_from(network, find_model(task.metadata().task, recipe.start_from))
    trainer = Trainer(task, network, folder, accelerator)
    if accelerator.is_main_process:
        if trainer.state.step == recipe.schedule.steps and (folder / MODEL_NAME).exists():
            raise FusionError(f"the run in {folder} has finished; choose a new folder to train again")
        say(f"Training on {trainer.state.hardware}" + (f", resumed at step {trainer.state.step}" if resuming else ""))

    def after_step(step: int, loss: float) -> None:
        if step % recipe.schedule.checkpoint_steps == 0 or step == recipe.schedule.steps:
            draw_curves(trainer.state.history, folder)
        on_step(step, loss)

    trainer.run(after_step)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    export_run(folder, folder / MODEL_NAME)
    return folder / MODEL_NAME


def export_run(folder: Path, path: Path, overrides: Mapping[str, Any] | None = None) -> float:
    """Exports the averaged or best weights of a run, finished or not. Returns the difference from torch."""
    checkpoint = Checkpoint.load(folder / FILE_NAME)
    task = make_task(with_overrides(checkpoint.recipe, overrides or {}), folder / FILE_NAME)
    network = task.network(pretrained=False)
    network.load_state_dict(checkpoint.tensors.get("best") or checkpoint.tensors["average"])
    # Folder names are kept and their parents are not, so that a model does not give away where it was trained.
    recipe = task.recipe.model_dump(mode="json")
    for source in recipe["sources"]:
        source["path"] = Path(source["path"]).name
    recipe |= {
        key: Path(recipe[key]).name for key in ("start_from", "second_backbone_from", "illumination") if recipe.get(key)
    }
    facts = {"steps": checkpoint.step, "seconds": round(checkpoint.seconds), "hardware": checkpoint.hardware}
    facts |= {f"best_{name}": value.item() for name, value in checkpoint.tensors.get("validation", {}).items()}
    return export(network, task.metadata().model_copy(update={"training": facts | {"recipe": recipe}}), path)


def average_detectors(paths: Sequence[Path], out: Path, overrides: Mapping[str, Any] | None = None) -> None:
    """The result carries the first one's recipe, and how each of the others was trained."""
    first, *others = (Model(path, "detector", "cpu").metadata for path in paths)
    if not first.training or any((other.labels, other.sensors) != (first.labels, first.sensors) for other in others):
        raise FusionError("only detectors from fusion-train with the same labels and sensors can be averaged")
    task = make_task(with_overrides(first.training["recipe"], overrides or {}), paths[0])
    network = task.network(pretrained=False)
    stored = [load_weights(network, path) for path in paths]
    for name, tensor in network.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(sum(weights[name].float() for weights in stored) / len(stored))
    training = first.training | {"averaged_with": [other.training for other in others]}
    export(network, task.metadata().model_copy(update={"training": training}), out)

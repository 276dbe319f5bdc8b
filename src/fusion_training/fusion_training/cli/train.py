"""fusion-train train"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import Assignments, messages, output, parse_assignments, progress
from fusion_training.cli.check import report_check
from fusion_training.data.layout import locate


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe, such as `finetune` or `detector_fast`, or a YAML file.")],
    out: Annotated[Path, Option(help="The run's folder. If it holds a checkpoint, the run resumes.")],
    data: Annotated[
        Path | None, Option(help="Train on this data set alone, with the classes in its classes.txt.")
    ] = None,
    check: Annotated[bool, Option(help="Check the data first.")] = True,
    assignments: Assignments = None,
) -> None:
    """Train a model and export it as OUT/model.onnx. Under torchrun it uses several GPUs or machines."""
    from fusion_training import runs

    task = runs.load_task(recipe, parse_assignments(assignments), data)
    is_main = os.environ.get("RANK", "0") == "0"
    is_checked = check and is_main and hasattr(task.recipe, "sensors")
    for source in (source for source in task.recipe.sources if is_checked and source.is_checkable):
        report_check(locate(source.path), task.recipe.sensors, getattr(task.recipe, "labels", None))
    steps, bar = task.recipe.schedule.steps, progress()
    bar.disable = not is_main
    with bar:
        line = bar.add_task("Training", total=steps)

        def show(step: int, loss: float) -> None:
            bar.update(line, completed=step, description=f"Loss {loss:.3f}")
            if not messages.is_terminal and step % task.recipe.schedule.checkpoint_steps == 0:
                messages.print(f"step {step} of {steps}: loss {loss:.3f}")

        model = runs.train(task, out, show, messages.print)
    if model:
        output.print(f"Wrote {model} and {out / 'curves.png'}")

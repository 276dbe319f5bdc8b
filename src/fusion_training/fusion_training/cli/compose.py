"""fusion-train compose"""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from fusion_core.cli.common import Assignments, output, parse_assignments, progress, refuse_existing
from fusion_core.errors import FusionError
from fusion_core.images.codecs import write_image
from fusion_core.labels import write_labels
from fusion_training.data.classes import write_classes


def compose(
    recipe: Annotated[str, Argument(help="A detector's recipe, shipped or a YAML file.")],
    out: Annotated[Path, Option(help="The set to make. It has only a `train` split.")],
    frames: Annotated[int, Option(min=1)] = 100,
    assignments: Assignments = None,
) -> None:
    """Write the scenes that a recipe crops, pastes and mixes, with their boxes, to look at or to derive a set from."""
    from fusion_training import runs
    from fusion_training.detection.task import DetectorTask

    refuse_existing(out)
    task = runs.load_task(recipe, parse_assignments(assignments))
    if not isinstance(task, DetectorTask):
        raise FusionError(f"'{recipe}' is not a detector's recipe: its task is {task.recipe.task}")
    samples = task.samples()
    write_classes(out, task.recipe.labels)
    with progress() as bar:
        for number in bar.track(range(frames), description="Composing"):
            scene, name = samples.scene(np.random.default_rng([task.recipe.seed, number])), f"{number:06d}"
            for sensor, picture in scene.pictures.items():
                write_image(out / "train" / sensor / f"{name}.png", picture)
            write_labels(out / "train", name, scene.boxes, task.recipe.crop)
    output.print(f"Wrote {frames} composed scenes to {out}")

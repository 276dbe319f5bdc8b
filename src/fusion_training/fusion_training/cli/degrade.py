"""fusion-train degrade"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, progress, refuse_existing
from fusion_core.images.codecs import write_image
from fusion_core.stages.degradation import LABELS
from fusion_training.data.layout import list_examples, locate
from fusion_training.degradation.scoring import synthesized


def degrade(
    split: Annotated[Path, Argument(help="A folder whose `visible` subfolder holds clear scenes.")],
    out: Annotated[Path, Option(help="The folder to make, with a subfolder for each class.")],
    side: Annotated[int, Option(min=64, max=8192, help="The long side of the pictures.")] = 640,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Put every degradation on each scene, weakest on the first. Training makes its own as it goes."""
    refuse_existing(out)
    scenes = list_examples(locate(split), ["visible"])
    with progress() as bar:
        made = bar.track(synthesized(scenes, side, seed), len(scenes) * len(LABELS), description="Degrading")
        for number, (label, picture) in enumerate(made):
            write_image(out / label / f"{scenes[number // len(LABELS)].name}.png", picture)
    output.print(f"Wrote {len(scenes)} synthetic images of each class to {out}")

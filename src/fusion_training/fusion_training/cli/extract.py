"""fusion-train extract"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fusion_core.cli.common import Assignments, Recording, RigOption, output, progress, rig_from_options, warn
from fusion_core.sources.opening import open_any_form
from fusion_training.data import extraction


def extract(
    recording: Recording,
    out: Annotated[Path, Option(help="A split's folder, such as mydata/train. Recordings can share one.")],
    every: Annotated[int, Option(min=1, help="Keep every Nth frame; neighbours teach little.")] = 15,
    prefix: Annotated[str, Option(help="Put before each file name.")] = "",
    alignment: Annotated[str | None, Option(metavar="FILE", help="From `fusion align`.")] = None,
    rig: RigOption = "uav",
    assignments: Assignments = None,
) -> None:
    """Write a recording's frames as aligned image pairs, ready to be labelled."""
    source = open_any_form(recording, rig_from_options(rig, assignments, {"alignment.file": alignment}))
    with progress() as bar:
        written = sum(
            bar.track(extraction.extract(source, out, every, prefix), source.expected, description="Extracting")
        )
    warn(list(source.problems))
    output.print(f"Wrote {written} frames to {out}. Put their labels in {out / 'labels'}")

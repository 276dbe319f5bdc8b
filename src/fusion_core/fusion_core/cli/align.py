"""fusion align"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fusion_core.alignment.estimate import estimate, overlay
from fusion_core.alignment.points import PointFile, from_points
from fusion_core.cli.common import (
    Assignments,
    Recording,
    RigOption,
    messages,
    output,
    refuse_existing,
    rig_from_options,
    warn,
)
from fusion_core.images.codecs import write_image
from fusion_core.offline.sampling import sample_pairs
from fusion_core.settings import load_settings, save_settings
from fusion_core.sources.opening import open_source


def align(
    recording: Recording,
    out: Annotated[Path, Option(help="The alignment file to write. An overlay is written beside it.")],
    points: Annotated[Path | None, Option(help="Use the point pairs in this YAML file, not an estimate.")] = None,
    pairs: Annotated[int, Option(min=1, max=256, help="At most this many pairs, spread over the recording.")] = 64,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier file.")] = False,
    rig: RigOption = "uav",
    assignments: Assignments = None,
) -> None:
    """Estimate the homography from thermal pixels to visible pixels."""
    picture = out.with_name(f"{out.stem}_overlay.jpg")
    for path in (out, picture):
        refuse_existing(path, overwrite)
    picked = load_settings(PointFile, points) if points else None
    source = open_source(recording, rig_from_options(rig, assignments))
    with messages.status("Aligning"):
        sample = sample_pairs(source, 1 if picked else pairs)
        warn(list(source.problems))
        if picked:
            alignment, error_px = from_points(picked, *sample[0])
            quality = f"{len(picked.points)} points, {error_px:.1f} px off on average"
        else:
            alignment, agreement = estimate(sample)
            quality = f"{len(sample)} pairs, {agreement:.0%} of the picture agrees"
    write_image(picture, overlay(sample[0], alignment))
    save_settings(alignment, out)
    output.print(f"Wrote {out} ({quality}). Check {picture}")

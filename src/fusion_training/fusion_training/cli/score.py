"""fusion-train score"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import AsJson, progress
from fusion_core.errors import FusionError
from fusion_core.images.codecs import write_image
from fusion_core.sensors import STOKES_PICTURES
from fusion_training.cli.tables import print_scores
from fusion_training.data.layout import list_complete, locate, recorded_sensors
from fusion_training.fusion.comparison import compare, open_method
from fusion_training.fusion.pairs import split_scenes

_SHEET_ROWS = 6


def score(
    split: Annotated[
        Path, Argument(help="A folder with aligned `visible` and `thermal` subfolders, or polarization frames.")
    ],
    methods: Annotated[list[str] | None, Argument(help="Model names, ONNX files, or folders of fused images.")] = None,
    sheet: Annotated[Path | None, Option(help="Draw a comparison sheet into this .jpg or .png.")] = None,
    sequence: Annotated[bool, Option("--sequence", help="The pairs are consecutive frames: measure flicker.")] = False,
    scenes: Annotated[
        str, Option(help="For a folder of polarization recordings: the names to score, with commas.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Score fusion by EN, AG, SF, Qabf, VIF, MI, SCD and SSIM, beside baselines that need no model."""
    if sheet and sheet.suffix.lower() not in (".jpg", ".png"):
        raise FusionError(f"--sheet must end in .jpg or .png, not '{sheet.name}'")
    sensors = list(STOKES_PICTURES) if scenes else recorded_sensors(locate(split))
    if len(sensors) != 2:
        raise FusionError(f"{split} has only {sensors[0]} images, so there is nothing to fuse")
    pairs = (
        split_scenes(locate(split), sensors, scenes.split(","))[1] if scenes else list_complete(locate(split), sensors)
    )
    shown = [pair.name for pair in pairs[:: -(-len(pairs) // _SHEET_ROWS)]]
    opened = {name: open_method(name, sensors) for name in methods or ["fast"]}
    with progress() as bar:
        scores, picture = compare(bar.track(pairs, description="Scoring"), opened, shown, sequence)
    print_scores(f"{len(pairs)} pairs of {split}", scores, as_json)
    if sheet:
        write_image(sheet, picture)

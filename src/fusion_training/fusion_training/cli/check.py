"""fusion-train check"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import messages, output
from fusion_core.errors import FusionError
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.sensors import family_of
from fusion_core.sources.listing import find_subfolder
from fusion_training.data.checking import check_data
from fusion_training.data.classes import find_splits, read_classes
from fusion_training.data.layout import locate, recorded_sensors


def check(
    data: Annotated[Path, Argument(help="The folder that holds train/ and val/.")],
    rig: Annotated[str | None, Option(help="Its detector's classes stand in for a missing classes.txt.")] = None,
) -> None:
    """Name unpaired files, size mismatches, boxes out of range, and near-duplicates across splits."""
    root = locate(data)
    splits = find_splits(root).values()
    sensors = list(dict.fromkeys(sensor for split in splits for sensor in recorded_sensors(split)))
    labelled = any(find_subfolder(split, "labels") for split in splits)
    report_check(root, sensors, (read_classes(root) or _known_classes(rig, sensors)) if labelled else None)


def _known_classes(rig: str | None, sensors: Sequence[str]) -> list[str]:
    models = Rig(load_rig(rig or family_of(sensors)[0])).stages["detector"].models
    return models[-1 if sensors == ["sonar"] else 0].metadata.labels


def report_check(root: Path, sensors: Sequence[str], classes: Sequence[str] | None) -> None:
    findings = check_data(root, sensors, classes)
    for kind, colour, lines in (("warning", "yellow", findings.warnings), ("error", "red", findings.errors)):
        for line in lines:
            messages.print(f"{kind}: {line}", style=colour)
    if findings.errors:
        raise FusionError(f"{root} has {len(findings.errors)} fault(s), listed above")
    output.print(
        f"{root}: {', '.join(f'{count} {split}' for split, count in findings.frames.items())} frames, no faults"
    )
    if classes:
        output.print(f"Boxes: {', '.join(f'{findings.boxes[name]} {name}' for name in classes)}")

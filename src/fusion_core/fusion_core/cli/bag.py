"""fusion bag"""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from fusion_core.cli.common import Assignments, Recording, RigOption, output, progress, rig_from_options, warn
from fusion_core.sources.opening import open_any_form
from fusion_core.sources.records import write_bag


class Storage(str, Enum):
    mcap = "mcap"
    sqlite3 = "sqlite3"


def bag(
    recording: Recording,
    out: Annotated[Path, Option(help="The bag folder to make.")],
    rate_hz: Annotated[float, Option("--rate", min=0.01, max=1000, help="Frames a second, for images.")] = 30.0,
    storage: Storage = Storage.mcap,
    rig: RigOption = "uav",
    assignments: Assignments = None,
) -> None:
    """Turn folders of images or videos into a ROS 2 bag on the rig's topics."""
    settings = rig_from_options(rig, assignments)
    source = open_any_form(recording, settings, sequence=True, rate_hz=rate_hz)
    settings = source.settings
    with progress() as bar:
        records = bar.track(source.records(), source.expected * len(settings.sensors), description="Writing")
        write_bag(records, out, settings.topics, storage.value)
    warn(list(source.problems))
    output.print(f"Wrote {out}")

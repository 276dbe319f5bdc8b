"""fusion simulate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fusion_core.cli.common import RigOption, output, refuse_existing
from fusion_core.errors import FusionError
from fusion_core.rig_settings import load_rig
from fusion_core.simulation.recording import write_harbour, write_street


def simulate(
    out: Annotated[Path, Option(help="The folder to make.")],
    rig: RigOption = "uav",
    frames: Annotated[int, Option(min=1, max=99_999)] = 120,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Generate a rig's demo scene: a street at dusk with its true boxes, or a fish and a tyre in a harbour."""
    refuse_existing(out)
    settings = load_rig(rig)
    if (family := settings.family) == "polarization" and "mosaic" not in settings.sensors:
        raise FusionError("polarization is simulated as a mosaic only; use the rig `polarization`")
    if family == "underwater":
        write_harbour(out, frames, seed)
    else:
        write_street(out, frames, seed, polarized=family == "polarization")
    output.print(f"Wrote {frames} simulated frames to {out}")

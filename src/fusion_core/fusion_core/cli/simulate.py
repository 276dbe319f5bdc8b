"""fusion simulate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fusion_core.cli.common import output, refuse_existing
from fusion_core.simulation.recording import write_street


def simulate(
    out: Annotated[Path, Option(help="The folder to make.")],
    frames: Annotated[int, Option(min=1, max=99_999)] = 120,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Generate the demo's street at dusk: visible and thermal images, and their true boxes."""
    refuse_existing(out)
    write_street(out, frames, seed)
    output.print(f"Wrote {frames} simulated pairs to {out}")

"""fusion-train simulate-polarization"""

from pathlib import Path
from typing import Annotated

from numpy.random import Generator
from typer import Argument, Option

from fusion_core.cli.common import output, progress, refuse_existing
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Image
from fusion_core.preparation import make_preparer
from fusion_core.rig import Stages
from fusion_core.rig_settings import load_rig
from fusion_training.data.deriving import derive_set
from fusion_training.data.layout import locate
from fusion_training.polarization.simulation import simulate_mosaic


def simulate_polarization(
    data: Annotated[Path, Argument(help="A labelled set with `visible` folders, such as msrs.")],
    out: Annotated[Path, Option(help="The set to make, with `mosaic` folders.")],
    fuse: Annotated[str | None, Option(help="Also write `fused` folders, by this fusion model.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make up polarization mosaics for a set of colour pictures, to train detectors on."""
    refuse_existing(out)
    settings = load_rig("polarization").changed({"fusion.model": fuse or ""})
    preparer, stages = make_preparer(settings), Stages(settings)

    def derive(rng: Generator, picture: Image) -> dict[str, Image]:
        made = {"mosaic": simulate_mosaic(rng, picture)}
        return made | {"fused": stages.fuse(preparer(FrameSet({"mosaic": Frame(made["mosaic"])})))} if fuse else made

    with progress() as bar:
        count = len(list(bar.track(derive_set(locate(data), "visible", out, derive, seed), description="Simulating")))
    output.print(f"Wrote {count} simulated mosaics to {out}")

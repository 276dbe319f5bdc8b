"""fusion-train synthesize-sonar"""

from pathlib import Path
from typing import Annotated

from numpy.random import Generator
from typer import Argument, Option

from fusion_core.cli.common import output, progress, refuse_existing
from fusion_core.images.types import Image
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_training.data.deriving import derive_set
from fusion_training.data.layout import locate
from fusion_training.underwater import synthesis


def synthesize_sonar(
    data: Annotated[Path, Argument(help="A labelled set with `optical` folders, such as deepfish.")],
    out: Annotated[Path, Option(help="The set to make, with `optical` and `sonar` folders.")],
    style: Annotated[str, Option(help="The style network: the shipped one, or an ONNX file.")] = "paper",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make pairs of synthetic sonar and blurred optical pictures, which share their pixels and their labels."""
    refuse_existing(out)
    network = Model(find_model("style", style), "style")

    def derive(rng: Generator, picture: Image) -> dict[str, Image]:
        return {
            "optical": synthesis.vary_optical(rng, picture),
            "sonar": synthesis.synthesize_sonar(rng, picture, network),
        }

    with progress() as bar:
        count = len(list(bar.track(derive_set(locate(data), "optical", out, derive, seed), description="Synthesizing")))
    output.print(f"Wrote {count} synthetic pairs to {out}")

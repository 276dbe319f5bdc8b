"""fusion-train quantize"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, refuse_existing
from fusion_core.errors import FusionError
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_training.data.layout import locate

_EXAMPLES = 200


def quantize(
    model: Annotated[str, Argument(help="A detector from fusion-train: a shipped name or an ONNX file.")],
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    data: Annotated[Path | None, Option(help="The set that it learnt from; by default, found by its name.")] = None,
) -> None:
    """Make a detector's 8-bit form, for CPUs. Check it with `evaluate`."""
    from fusion_training import quantization, runs

    refuse_existing(out)
    opened = Model(find_model("detector", model), "detector", "cpu")
    training = opened.metadata.training
    if "recipe" not in training or "precision" in training:
        raise FusionError(f"{model} is not a float detector from fusion-train")
    own = {"sources": [{"path": locate(data)}]} if data else {}
    samples = runs.make_task(training["recipe"] | own, opened.path).samples()
    quantization.quantize(opened.path, opened.metadata, (samples[number][0] for number in range(_EXAMPLES)), out)
    output.print(f"Wrote {out} ({out.stat().st_size / 1e6:.2f} MB)")

"""fusion-train average"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, refuse_existing


def average(
    models: Annotated[list[Path], Argument(exists=True, dir_okay=False, help="Detectors that share an ancestor.")],
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    min_score: Annotated[float | None, Option(help="The default threshold; `evaluate` suggests one.")] = None,
) -> None:
    """Average the weights of checkpoints and fine-tunings of one run, which often beats each of them."""
    from fusion_training.runs import average_detectors

    refuse_existing(out)
    average_detectors(models, out, {} if min_score is None else {"min_score": min_score})
    output.print(f"Wrote {out}. Evaluate it: the average of unrelated runs is useless")

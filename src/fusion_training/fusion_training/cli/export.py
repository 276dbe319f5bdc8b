"""fusion-train export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import Assignments, output, parse_assignments, refuse_existing


def export(
    run: Annotated[Path, Argument(help="A run's folder, finished or not.")],
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    min_score: Annotated[float | None, Option(help="A detector's default threshold; `evaluate` suggests one.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier file.")] = False,
    assignments: Assignments = None,
) -> None:
    """Export a run's checkpoint as one ONNX file with its metadata, checked against torch."""
    from fusion_training.runs import export_run

    refuse_existing(out, overwrite)
    threshold = {} if min_score is None else {"min_score": min_score}
    difference = export_run(run, out, parse_assignments(assignments) | threshold)
    output.print(f"Wrote {out} ({out.stat().st_size / 1e6:.2f} MB); it differs from torch by at most {difference:.1e}")

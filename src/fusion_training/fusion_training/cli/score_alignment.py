"""fusion-train score-alignment"""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from fusion_core.cli.common import AsJson, progress
from fusion_training.cli.tables import print_scores
from fusion_training.data.layout import list_complete, locate
from fusion_training.fusion.alignment_trials import trials


def score_alignment(
    split: Annotated[Path, Argument(help="A folder with aligned `visible` and `thermal` subfolders.")],
    warps: Annotated[int, Option(min=1)] = 12,
    pairs: Annotated[int, Option(min=1, max=256, help="At most this many pairs for each estimate.")] = 64,
    as_json: AsJson = False,
) -> None:
    """Measure the error of `fusion align` under known warps of the thermal images."""
    examples = list_complete(locate(split), ("visible", "thermal"))
    examples = examples[:: -(-len(examples) // pairs)]
    with progress() as bar:
        results = [r for r in bar.track(trials(examples, warps), warps, description="Aligning") if r]
    rows = {
        name: {key: float(summary([result[key] for result in results])) for key in results[0]}
        for name, summary in (("mean", np.mean), ("worst", np.max))
        if results
    }
    print_scores(
        f"{len(examples)} pairs of {split}", rows | {"warps": {"accepted": len(results), "of": warps}}, as_json
    )

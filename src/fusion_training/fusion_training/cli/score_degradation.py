"""fusion-train score-degradation"""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fusion_core.cli.common import AsJson, output
from fusion_core.errors import FusionError
from fusion_core.stages.degradation import LABELS
from fusion_core.triage.workers import open_classifier
from fusion_training.cli.tables import print_scores
from fusion_training.data.layout import TIMES_OF_DAY, list_examples, locate
from fusion_training.degradation import scoring
from fusion_training.degradation.scoring import Outcomes


def score_degradation(
    split: Annotated[Path, Argument(help="A folder with a subfolder for each class.")] = Path("degradation/val"),
    scenes: Annotated[Path, Option(help="Its day frames count as `clear`, and are degraded.")] = Path("msrs/val"),
    other: Annotated[list[Path] | None, Option(help="Another camera's well-exposed frames. Repeatable.")] = None,
    model: Annotated[str, Option(help="A shipped model's name, or an ONNX file.")] = "fast",
    invariance: Annotated[bool, Option(help="Also from 320 pixels to 4K, and as poor JPEG.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score a degradation classifier on real and on synthetic images, beside a rule on brightness and contrast."""
    from fusion_training.degradation.samples import real_examples

    stage = open_classifier(model, "auto")
    if tuple(stage.model.metadata.labels) != LABELS:
        raise FusionError(f"{model} does not have the classes {', '.join(LABELS)}")
    frames = list_examples(locate(scenes), ["visible"])
    clear = [frame for frame in frames if not re.fullmatch(TIMES_OF_DAY["night"], frame.name)]
    examples = real_examples(locate(split))
    examples["clear"] = examples.get("clear", []) + clear
    real = Outcomes.of(stage.scores, scoring.pictures_of(examples))
    synthetic = Outcomes.of(stage.scores, scoring.synthesized(clear, 640))
    rows = {
        "real": real.summary() | real.calibration(),
        "real, by brightness": Outcomes.of(scoring.by_brightness, scoring.pictures_of(examples)).summary(),
        "synthetic": synthetic.summary() | synthetic.calibration(),
    }
    if dark := real_examples(locate(scenes)).get("low_light"):
        rows["dark nights"] = Outcomes.of(stage.scores, scoring.pictures_of({"low_light": dark})).summary()
    for folder in other or ():
        pictures = scoring.pictures_of({"clear": list_examples(locate(folder), ["visible"])})
        if lit := [labelled for labelled in pictures if scoring.is_well_exposed(labelled[1])]:
            rows[f"clear, {folder}"] = Outcomes.of(stage.scores, lit).summary()
    for name, change in scoring.RECORDINGS.items() if invariance else ():
        changed = Outcomes.of(stage.scores, ((label, change(p)) for label, p in scoring.pictures_of(examples)))
        rows[f"real, {name}"] = changed.summary() | {"same answer": float((changed.answers == real.answers).mean())}
    for side in (320, 3840) if invariance else ():
        rows[f"synthetic, made at {side} px"] = Outcomes.of(
            stage.scores, scoring.synthesized(clear[::2], side)
        ).summary()
    tables: dict[str, Any] = {"summary": rows, "real": real.confusion(), "synthetic": synthetic.confusion()}
    if as_json:
        output.print(json.dumps(tables))
    for title, table in () if as_json else tables.items():
        print_scores(f"{model}: {title}", table, as_json)

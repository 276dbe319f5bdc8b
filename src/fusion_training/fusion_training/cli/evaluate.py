"""fusion-train evaluate"""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fusion_core.cli.common import AsJson, Assignments, rig_from_options, warn
from fusion_core.rig import Rig
from fusion_training.cli.tables import print_scores
from fusion_training.data.classes import class_index, read_classes
from fusion_training.data.layout import TIMES_OF_DAY, list_labelled, locate, recorded_sensors
from fusion_training.detection import scoring


def evaluate(
    split: Annotated[Path, Argument(help="A labelled split, such as msrs/val.")],
    model: Annotated[str, Option(help="A shipped detector's name, or an ONNX file.")] = "fast",
    as_json: AsJson = False,
    assignments: Assignments = None,
) -> None:
    """Score a detector by class: with all sensors, each alone, and out of line; by day and night where names say."""
    split = locate(split)
    sensors = recorded_sensors(split)
    key = "detector.sonar_model" if sensors == ["sonar"] else "detector.model"
    options = {"sensors": dict.fromkeys(sensors), key: model, "detector.min_score": scoring.LEAST_SCORE}
    built = Rig(rig_from_options("uav", assignments, options | {"detector.track": False, "sonar.registered": True}))
    known = [label for one in built.stages["detector"].models for label in one.metadata.labels]
    labels = read_classes(split.resolve().parent) or known
    warn([f"the model has no class '{name}', which scores 0" for name in labels if class_index(name, known) is None])
    examples = list_labelled(split, sensors, labels)
    rows = {}
    for name, condition in scoring.conditions(sensors).items():
        outcomes = scoring.detect(built, examples, condition)
        rows[name] = _flatten(scoring.score(outcomes, labels))
        for time, pattern in TIMES_OF_DAY.items() if "shifted" not in name else ():
            part = [outcome for outcome in outcomes if re.fullmatch(pattern, outcome.name)]
            if any(len(outcome.truth) for outcome in part):
                rows[f"{name}, {time}"] = _flatten(scoring.score(part, labels))
    print_scores(
        f"{model} on {split}; each class as mAP50 / mAP50-95 (boxes)", rows if as_json else _compact(rows), as_json
    )


def _flatten(scores: dict[str, Any]) -> dict[str, Any]:
    best = scores.pop("best_f1")
    return scores | {"best min_score": best["min_score"], "precision": best["precision"], "recall": best["recall"]}


def _compact(rows: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        name: {key: value for key, value in row.items() if key != "classes"}
        | {label: f"{c['mAP50']:.3f} / {c['mAP50-95']:.3f} ({c['boxes']})" for label, c in row["classes"].items()}
        for name, row in rows.items()
    }

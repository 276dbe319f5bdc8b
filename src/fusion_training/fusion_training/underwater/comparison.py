"""Ge et al.'s comparison: CE-Fusion, early and late fusion and each sensor alone, clean and in the stability test."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torchvision.ops import box_iou

from fusion_core.detections import Detections
from fusion_core.frames import Frame, FrameSet
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_core.stages.detector import DetectorSettings, DetectorStage
from fusion_core.tracking import Tracker
from fusion_training.data.layout import Example
from fusion_training.detection import scoring
from fusion_training.underwater import synthesis

Method = Callable[[FrameSet], Detections]
_SAME_OBJECT_IOU = 0.5


def open_detector(name: str) -> DetectorStage:
    model = Model(find_model("detector", name, "underwater"), "detector", "cpu")
    settings = DetectorSettings(min_score=scoring.LEAST_SCORE, track=False)
    return DetectorStage(model, ["optical", "sonar"], settings, FrameSet.backdrop, Tracker())


def late_fusion(optical: Detections, sonar: Detections) -> Detections:
    """Boxes that both detectors found are averaged and take the sonar's class. What one missed scores 0 there."""
    overlaps = box_iou(torch.from_numpy(sonar.boxes), torch.from_numpy(optical.boxes)).numpy()
    boxes, scores, left = sonar.boxes.copy(), sonar.scores / 2, np.ones(len(optical), bool)
    for row, overlap in enumerate(overlaps):
        if len(matches := np.flatnonzero((overlap >= _SAME_OBJECT_IOU) & left)):
            boxes[row] = (boxes[row] + optical.boxes[matches[0]]) / 2
            scores[row] += optical.scores[matches[0]] / 2
            left[matches[0]] = False
    return replace(
        sonar,
        boxes=np.concatenate([boxes, optical.boxes[left]]),
        scores=np.concatenate([scores, optical.scores[left] / 2]),
        classes=np.concatenate([sonar.classes, optical.classes[left]]),
    )


def compare(
    examples: Sequence[Example], labels: Sequence[str], methods: Mapping[str, Method], style: Model
) -> dict[str, dict[str, Any]]:
    """The sonar side is always made from the clean optical picture."""
    outcomes: dict[tuple[str, str], list[scoring.Outcome]] = {}
    times_s: dict[str, list[float]] = {name: [] for name in methods}
    for number, example in enumerate(examples):
        optical = example.pictures()["optical"]
        sonar = Frame(synthesis.synthesize_sonar(np.random.default_rng(number), optical, style))
        truth = np.multiply(example.boxes, (1, *sonar.size * 2))  # type: ignore[arg-type]
        for condition, picture in (("clean", optical), ("stability", synthesis.stability_test(optical))):
            for name, method in methods.items():
                began_s = time.perf_counter()
                found = method(FrameSet({"optical": Frame(picture), "sonar": sonar}))
                times_s[name].append(time.perf_counter() - began_s)
                outcomes.setdefault((name, condition), []).append(scoring.Outcome(example.name, truth, found))
    rows: dict[str, dict[str, Any]] = {name: {} for name in methods}
    for (name, condition), results in outcomes.items():
        scores = scoring.score(results, labels)
        rows[name] |= {f"{condition} {key}": scores[key] for key in ("mAP50", "mAP50-95")}
    return {name: row | {"ms": 1e3 * float(np.median(times_s[name]))} for name, row in rows.items()}

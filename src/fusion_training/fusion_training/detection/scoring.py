"""Scoring a detector through the same stage that a rig runs, with COCO's evaluator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from fusion_core.detections import Detections
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import Array, Image, size_of
from fusion_core.rig import Rig
from fusion_training.data.classes import class_index
from fusion_training.data.layout import Example

LEAST_SCORE = 0.001
_MOST_BOXES = 100
Condition = Callable[[dict[str, Image]], dict[str, Image]]


@dataclass(frozen=True)
class Outcome:
    name: str
    truth: Array
    """Class, left, top, right, bottom, in pixels."""
    detections: Detections


def only(sensor: str) -> Condition:
    return lambda pictures: {sensor: pictures[sensor]} if sensor in pictures else {}


def shifted(sensor: str, pixels: int) -> Condition:
    """Moves one sensor's picture to the right, as a poor alignment would."""

    def shift(pictures: dict[str, Image]) -> dict[str, Image]:
        if sensor not in pictures or len(pictures) < 2:
            return {}
        return pictures | {
            sensor: cv2.copyMakeBorder(pictures[sensor][:, :-pixels], 0, 0, pixels, 0, cv2.BORDER_REPLICATE)
        }

    return shift


def conditions(sensors: Sequence[str]) -> dict[str, Condition]:
    """All sensors, each alone, and the second out of line."""
    if len(sensors) == 1:
        return {sensors[0]: dict}
    if "dolp" in sensors:  # one camera makes both, so they are never out of line
        return {"both": dict, "s0 alone": only("s0")}
    alone = {f"{sensor} alone": only(sensor) for sensor in sensors}
    return {"both": dict, **alone, **{f"{sensors[1]} shifted {px} px": shifted(sensors[1], px) for px in (5, 15)}}


def detect(rig: Rig, examples: Sequence[Example], condition: Condition = dict) -> list[Outcome]:
    outcomes = []
    for number, example in enumerate(examples):
        if pictures := condition(example.pictures()):
            assert example.boxes is not None
            if len({picture.shape[:2] for picture in pictures.values()}) > 1:
                raise FusionError(f"{example.name}: the sensors differ in size; `fusion-train extract` aligns them")
            frames = rig.preparer(FrameSet({s: Frame(p) for s, p in pictures.items()}, example.name, number))
            truth = example.boxes * (1, *size_of(frames.main.image) * 2)
            outcomes.append(Outcome(example.name, truth, rig.stages["detector"](frames)))
    return outcomes


def score(outcomes: Sequence[Outcome], labels: Sequence[str]) -> dict[str, Any]:
    """mAP50 and mAP50-95, overall and for each class that occurs, and the threshold with the best mean F1."""
    truths, found = [], []
    for image, outcome in enumerate(outcomes):
        truths += [_coco_box(image, int(row[0]), row[1:]) for row in outcome.truth]
        found += [
            _coco_box(image, index, record["box"]) | {"score": record["score"]}
            for record in outcome.detections.records()
            if (index := class_index(record["label"], labels)) is not None
        ]
    if not truths:
        raise FusionError("the labels hold no box, so there is nothing to score")
    counts = np.bincount([box["category_id"] for box in truths], minlength=len(labels))
    precision, scores = np.zeros((2, 10, 101, len(labels)))
    if found:
        precision, scores = _precision_curves(truths, found, len(outcomes), labels)
    present = np.flatnonzero(counts).tolist()
    classes = {
        labels[i]: {"boxes": int(counts[i]), "mAP50": precision[0, :, i].mean(), "mAP50-95": precision[..., i].mean()}
        for i in present
    }
    return {
        "images": len(outcomes),
        "mAP50": precision[0][:, present].mean(),
        "mAP50-95": precision[..., present].mean(),
        "classes": classes,
        "best_f1": _best_threshold(precision[0][:, present], scores[0][:, present]),
    }


def _coco_box(image: int, index: int, corners: Any) -> dict[str, Any]:
    left, top, right, bottom = map(float, corners)
    size = right - left, bottom - top
    return {
        "image_id": image,
        "category_id": index,
        "bbox": [left, top, *size],
        "area": size[0] * size[1],
        "iscrowd": 0,
    }


def _precision_curves(truths: list[Any], found: list[Any], images: int, labels: Sequence[str]) -> tuple[Array, Array]:
    """Precision and score, each by IoU, recall and class."""
    truth = COCO(
        {
            "images": [{"id": image} for image in range(images)],
            "categories": [{"id": index, "name": name} for index, name in enumerate(labels)],
            "annotations": [box | {"id": number} for number, box in enumerate(truths, 1)],
        }
    )
    evaluator = COCOeval_faster(truth, truth.loadRes(found), "bbox", print_function=lambda *_: None)
    evaluator.params.maxDets = [_MOST_BOXES]
    evaluator.evaluate()
    evaluator.accumulate()
    return evaluator.eval["precision"][..., 0, 0], evaluator.eval["scores"][..., 0, 0]


def _best_threshold(precision: Array, scores: Array) -> dict[str, float]:
    """From curves sampled at 101 recalls for each class."""
    thresholds = np.arange(0.05, 0.96, 0.05)
    reached = np.maximum((scores >= thresholds[:, None, None]).sum(1) - 1, 0)
    recalls, precisions = reached / 100, np.take_along_axis(precision, reached, 0)
    f1 = (2 * precisions * recalls / np.maximum(precisions + recalls, 1e-9)).mean(1)
    best = f1.argmax()
    return {
        "min_score": thresholds[best],
        "f1": f1[best],
        "precision": precisions[best].mean(),
        "recall": recalls[best].mean(),
    }

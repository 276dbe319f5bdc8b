"""Faults in a data set, found before any time is spent training on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image
from fusion_core.sources.listing import pairing_key
from fusion_training.data.classes import find_splits
from fusion_training.data.layout import Example, list_examples, read_split_labels

_BOX_SLACK = 0.02
"""Labelling tools round, and let a box overhang a little."""
_NEAR_DUPLICATE = 0.95
_SIGNATURE_SIZE = (32, 24)
_CHUNK = 512


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)
    """These would train a wrong model or give a false score."""
    warnings: list[str] = field(default_factory=list)
    """Files that are left out, or used with one sensor."""
    frames: dict[str, int] = field(default_factory=dict)
    """Those that can be used, by split."""
    boxes: Counter[str] = field(default_factory=Counter)


def check_data(root: Path, sensors: Sequence[str], classes: Sequence[str] | None) -> Findings:
    """`classes` is None for a set that needs no labels."""
    findings = Findings()
    signatures: dict[str, dict[str, dict[Path, Array]]] = {sensor: {} for sensor in sensors}
    for name, split in find_splits(root).items():
        examples = list_examples(split, sensors)
        findings.frames[name] = len(examples)
        recorded = [sensor for sensor in sensors if any(sensor in example.files for example in examples)]
        for example in examples:
            for sensor, picture in _check_pictures(example, recorded, findings).items():
                signatures[sensor].setdefault(name, {})[
                    example.files.get(sensor) or next(iter(example.files.values()))
                ] = _signature(picture)
        if classes is not None:
            findings.frames[name] = _check_labels(split, examples, classes, findings)
    for by_split in signatures.values():
        for name in sorted(by_split.keys() - {"train"}) if "train" in by_split else ():
            findings.errors += _near_duplicates(by_split["train"], by_split[name])
    return findings


def _check_pictures(example: Example, recorded: Sequence[str], findings: Findings) -> dict[str, Image]:
    path = next(iter(example.files.values()))
    findings.warnings += [f"{path} is unpaired: it has no {s} image" for s in recorded if s not in example.files]
    try:
        pictures = example.pictures()
    except FusionError as error:
        findings.errors.append(str(error))
        return {}
    if len({picture.shape[:2] for picture in pictures.values()}) > 1:
        sizes = ", ".join(f"{sensor} is {p.shape[1]}x{p.shape[0]}" for sensor, p in pictures.items())
        cure = (
            "give each sensor a set of its own"
            if "sonar" in pictures
            else "`fusion-train extract` writes aligned pairs"
        )
        findings.errors.append(f"{path}: size mismatch, {sizes}; {cure}")
    return pictures


def _check_labels(split: Path, examples: Sequence[Example], classes: Sequence[str], findings: Findings) -> int:
    """Returns how many frames are labelled."""
    try:
        labels = read_split_labels(split, examples, classes)
    except FusionError as error:
        findings.errors.append(str(error))
        return 0
    labelled = 0
    for example in examples:
        path, boxes = next(iter(example.files.values())), labels.pop(pairing_key(example.name), None)
        if boxes is None:
            findings.warnings.append(f"{path} has no labels and is left out; an empty file marks an empty scene")
            continue
        labelled += 1
        findings.boxes.update(classes[int(index)] for index in boxes[:, 0])
        for number, corners in enumerate(boxes[:, 1:], 1):
            if not (np.abs(corners - 0.5) <= 0.5 + _BOX_SLACK).all() or (corners[2:] <= corners[:2]).any():
                shares = ", ".join(f"{value:.3g}" for value in corners)
                findings.errors.append(
                    f"{path}: box {number} is out of range or empty; its corners are at {shares} of the image"
                )
    findings.warnings += [f"{split / 'labels'} has labels for '{key}', which has no image" for key in labels]
    if len(labels) > labelled or not labelled:
        findings.errors.append(f"most labels in {split} match no image; each must be named as its image is")
    return labelled


def _signature(picture: Image) -> Array:
    """A unit vector of coarse structure, the same under a change of size, exposure or compression."""
    small = cv2.resize(luminance(picture).astype(np.float32), _SIGNATURE_SIZE, interpolation=cv2.INTER_AREA)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 2)).ravel()
    if (blank := small < 1).mean() > 0.2:  # the outline of a sonar's fan is the same in every scene
        inside = cv2.erode((~blank).astype(np.float32), np.ones((3, 3)))
        level = cv2.GaussianBlur(small * inside, (0, 0), 2) / (cv2.GaussianBlur(inside, (0, 0), 2) + 1e-6)
        detail = ((small - level) * inside).ravel()
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-3))


def _near_duplicates(trained: dict[Path, Array], held_out: dict[Path, Array]) -> list[str]:
    sources, matrix, entries = list(trained), np.stack(list(trained.values())), list(held_out.items())
    found = []
    for start in range(0, len(entries), _CHUNK):
        paths, vectors = zip(*entries[start : start + _CHUNK], strict=True)
        for path, likeness in zip(paths, np.stack(vectors) @ matrix.T, strict=True):
            if likeness.max() >= _NEAR_DUPLICATE:
                found.append(f"{path} is a near-duplicate of {sources[likeness.argmax()]}; split by scene or flight")
    return found

"""Making objects harder to see: cut out onto other backgrounds, in murk, and behind things."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.types import Array, Image, size_of
from fusion_training.data import cameras

_NEIGHBOURS = 9


def outlines(pictures: Sequence[Image], boxes: Sequence[Array]) -> Iterator[tuple[int, int, Array]]:
    """Frame number, box number and mask of each object that stands out from what a fixed camera saw without it."""
    looks = np.stack([cv2.resize(p, (16, 12), interpolation=cv2.INTER_AREA).ravel() for p in pictures]).astype(float)
    for frame, (picture, own) in enumerate(zip(pictures, boxes, strict=True)):
        alike = [n for n in np.abs(looks - looks[frame]).mean(1).argsort()[:60] if pictures[n].shape == picture.shape]
        for number, box in enumerate(own[:, 1:]):
            empty = [n for n in alike if not ((boxes[n][:, 1:3] < box[2:]) & (boxes[n][:, 3:] > box[:2])).all(1).any()]
            left, top, right, bottom = (box * np.tile(size_of(picture), 2)).astype(int)
            if len(empty) >= 3 and np.abs(box - 0.5).max() < 0.495 and min(right - left, bottom - top) >= 24:
                part = np.s_[top:bottom, left:right]
                background = np.median([pictures[n][part] for n in empty[:_NEIGHBOURS]], axis=0)
                if (shape := _shape(picture[part], background)) is not None:
                    yield frame, number, shape


def _shape(patch: Image, background: Array) -> Array | None:
    change = cv2.GaussianBlur(np.abs(np.atleast_3d(patch - background)).mean(2), (0, 0), 1.5)
    moved = (change > max(5, 0.3 * np.percentile(change, 85))).astype(np.uint8)
    contours, _ = cv2.findContours(cv2.medianBlur(moved, 5), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    shape = np.zeros_like(moved)
    cv2.drawContours(shape, sorted(contours, key=cv2.contourArea)[-1:], -1, (1,), cv2.FILLED)
    spans = np.array(cv2.boundingRect(shape)[2:]) / size_of(shape)
    if spans.min() < 0.8 or not 0.3 < shape.mean() < 0.72:
        return None
    is_solid = shape.sum() > 0.8 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(shape)))
    return shape.astype(np.float32) if is_solid else None


def camouflage(rng: Generator, patch: Image, alpha: Array, target: Image) -> Image:
    """The cut-out in about its new background's colour, brighter or darker, with less contrast."""
    mask = (alpha > 0.5).astype(np.uint8)
    own, behind = (np.array(cv2.mean(image, mask)) for image in (patch, target))
    contrast = cameras.log_uniform(rng, 0.5, 1.4)
    level = behind * cameras.log_uniform(rng, 0.55, 1.5) + (own - behind) * rng.uniform(0, 0.4)
    return cv2.add(patch * np.float32(contrast), tuple((level - contrast * own).tolist()), dtype=cv2.CV_8U)


def murk(rng: Generator, picture: Image) -> Image:
    """Parts of the picture sink towards one dark colour."""
    share = 1 - np.clip(rng.uniform(0.2, 0.55) + 0.3 * cameras.smooth_noise(rng, size_of(picture), 3), 0, 0.75)
    return cameras.veil(picture, np.multiply(cv2.mean(picture), rng.uniform(0.1, 1)), share)


def occlude(rng: Generator, picture: Image, boxes: Array) -> None:
    """Draws a few poles and stems, most of them across objects."""
    for _ in range(rng.integers(1, 4)):
        box = boxes[rng.integers(len(boxes)), 1:] if len(boxes) and rng.random() < 0.6 else (0, 0, *size_of(picture))
        through, angle = rng.uniform(box[:2], np.add(box[2:], 1)), rng.uniform(0, np.pi)
        ends = through + np.outer(rng.uniform(20, 200, 2) * (-1, 1), (np.cos(angle), np.sin(angle)))
        colour = rng.uniform(0, 255, 3) * rng.choice([0.3, 1])
        start, end = ends.astype(int).tolist()
        cv2.line(picture, start, end, colour.tolist(), int(rng.integers(1, 6)), cv2.LINE_AA)

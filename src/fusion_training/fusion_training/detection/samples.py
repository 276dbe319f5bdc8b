"""Augmented crops with boxes, from sets that recorded all of the detector's sensors or only one."""

from dataclasses import dataclass, replace
from typing import Any, cast

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image, size_of
from fusion_core.models.standardize import standardizing_table, write_planes
from fusion_core.sensors import SENSORS
from fusion_training.data import cameras
from fusion_training.data.layout import Example, list_examples, list_labelled, locate
from fusion_training.data.samples import Samples
from fusion_training.detection import clutter
from fusion_training.detection.recipe import DetectorRecipe, LabelledSource

_LEAST_VISIBLE_SHARE = 0.25
_LEAST_SIDE_PX = 3
_DARK_LEVEL = 45
"""Below this mean a visible frame does not show all that is labelled, so it is never used alone."""
_PASTE_MARGIN = 0.2
_MOST_TILT_DEG = 8


@dataclass
class Crop:
    pictures: dict[str, Image]
    thumbnails: dict[str, Image]
    """Of the whole frames, which is what a camera's gain and the standardization depend on."""
    boxes: Array
    """Class, left, top, right, bottom, in pixels."""


class _Pool:
    """A source's frames, and its objects weighted so that rare classes come up more often."""

    def __init__(self, source: LabelledSource, recipe: DetectorRecipe) -> None:
        self.source = source
        split = locate(source.path) / "train"
        if source.backdrop:
            empty, scenes = np.zeros((0, 5), np.float32), list_examples(split, ["visible"])
            self.examples = [Example(e.name, {recipe.sensors[0]: e.files["visible"]}, empty) for e in scenes]
        else:
            self.examples = list_labelled(split, recipe.sensors, recipe.labels)
        self.objects = [(e, box) for e in self.examples if e.boxes is not None for box in e.boxes]
        self.outlined: list[tuple[Example, Array, Array]] = []
        classes = np.array([box[0] for _, box in self.objects], int)
        weights = [np.bincount(classes)[classes] ** -0.7, [len(e.boxes) ** -0.5 for e, _ in self.objects]]  # type: ignore[arg-type]
        self._cumulative = np.prod(weights, axis=0).cumsum()

    def pick_object(self, rng: Generator) -> tuple[Example, Array]:
        return self.objects[np.searchsorted(self._cumulative, rng.uniform(0, self._cumulative[-1]))]


class DetectorSamples(Samples):
    def __init__(self, recipe: DetectorRecipe) -> None:
        super().__init__(recipe.seed)
        self._recipe, self._chances = recipe, recipe.augmentation
        self._pools = [_Pool(source, recipe) for source in recipe.sources]
        weights = np.array([source.weight for source in recipe.sources])
        self._shares = weights / weights.sum()
        for pool in (pool for pool in self._pools if self._chances.cut_out and pool.objects):
            pictures = [next(iter(self.pictures(example).values())) for example in pool.examples]
            boxes = [cast(Array, example.boxes) for example in pool.examples]
            pool.outlined = [(pool.examples[f], boxes[f][n], mask) for f, n, mask in clutter.outlines(pictures, boxes)]

    def scene(self, rng: Generator) -> Crop:
        """What stands before the sensors, without their own faults."""
        pool = self._pools[rng.choice(len(self._pools), p=self._shares)]
        crop = self._crop(rng, pool)
        if self._chances.mosaic and rng.random() < self._chances.mosaic:
            _mosaic(crop, [self._crop(rng, pool) for _ in range(3)], rng.uniform(0.3, 0.7, 2) * self._recipe.crop)
        donor = self._pools[0] if pool.source.backdrop else pool
        if donor.objects and rng.random() < self._chances.paste:
            for _ in range(rng.integers(1, 7 if donor.outlined else 4)):
                self._paste(rng, donor, crop)
        if self._chances.mix and rng.random() < self._chances.mix:
            _mix(crop, self._crop(rng, pool), rng.uniform(0.4, 0.6))
        first = next(iter(crop.pictures))
        if self._chances.murk and rng.random() < self._chances.murk:
            crop.pictures[first] = clutter.murk(rng, crop.pictures[first])
        if self._chances.occlude and rng.random() < self._chances.occlude:
            clutter.occlude(rng, crop.pictures[first], crop.boxes)
        return crop

    def draw(self, rng: Generator) -> tuple[Array, Array]:
        """Standardized planes, and boxes as in `Crop`."""
        crop = self.scene(rng)
        self._vary_sensors(rng, crop)
        width, height = self._recipe.crop
        stack = []
        for sensor in self._recipe.sensors:
            planes = np.zeros((SENSORS[sensor].channels, height, width), np.float32)
            if sensor in crop.pictures:
                picture, thumbnail = self._vary_camera(rng, sensor, crop.pictures[sensor], crop.thumbnails[sensor])
                table = standardizing_table(thumbnail) * cameras.log_uniform(rng, 0.75, 1.3) + rng.normal(0, 0.15)
                write_planes(picture, table.astype(np.float32), planes)
            stack.append(planes)
        return np.concatenate(stack), crop.boxes

    def _scale(self, rng: Generator, pool: _Pool, picture: Image) -> Array:
        """Signed scales along x and y: zoom, a little stretch, and flips."""
        zoom = cameras.log_uniform(rng, *pool.source.zoom) * self._recipe.input_side / max(picture.shape[:2])
        stretch = cameras.log_uniform(rng, 0.88, 1.14)
        flips = rng.choice([-1, 1]), rng.choice([-1, 1]) if pool.source.aerial else 1
        return np.array([zoom * stretch, zoom / stretch]) * flips

    def _crop(self, rng: Generator, pool: _Pool) -> Crop:
        canvas = np.array(self._recipe.crop)
        if pool.objects and rng.random() < self._chances.centre_on_object:
            example, box = pool.pick_object(rng)
            focus = (box[1:3] + box[3:]) / 2
        else:
            example, focus = pool.examples[rng.integers(len(pool.examples))], rng.uniform(0, 1, 2)
        pictures = self.pictures(example)
        first = next(iter(pictures.values()))
        size, scale = np.array(size_of(first)), self._scale(rng, pool, first)
        half = np.minimum(canvas / 2 / np.abs(scale), size / 2)
        centre = np.clip(focus * size + rng.uniform(-0.8, 0.8, 2) * half, half, size - half)
        linear = np.diag(scale)
        if pool.source.aerial and rng.random() < 0.3:
            linear = linear[::-1]
        if self._chances.tilt and rng.random() < self._chances.tilt:
            linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(-_MOST_TILT_DEG, _MOST_TILT_DEG), 1)[:, :2] @ linear
        offset = canvas / 2 - linear @ centre

        crop = Crop({}, {}, _move_boxes(example, size, linear, offset, canvas))
        for index, (sensor, picture) in enumerate(pictures.items()):
            shift = rng.normal(0, 3, 2) if index and rng.random() < self._chances.misalign else 0
            matrix = np.column_stack([linear, offset + shift + (linear.sum(1) - 1) / 2])
            thumbnail = crop.thumbnails[sensor] = np.ascontiguousarray(picture[::6, ::6])
            fill = (float(thumbnail.mean()),) * 3
            crop.pictures[sensor] = cv2.warpAffine(picture, matrix, self._recipe.crop, borderValue=fill)
        return crop

    def _paste(self, rng: Generator, pool: _Pool, crop: Crop) -> None:
        """Blend one object in, with a margin of its own background and any neighbours that lie in that margin."""
        example, box, shape = *pool.pick_object(rng), None
        if pool.outlined and rng.random() < self._chances.cut_out:
            example, box, shape = pool.outlined[rng.integers(len(pool.outlined))]
        pictures = self.pictures(example)
        if pictures.keys() != crop.pictures.keys():
            return
        first = next(iter(pictures.values()))
        size, scale = np.array(size_of(first)), self._scale(rng, pool, first)
        margin = (box[3:] - box[1:3]) * size * _PASTE_MARGIN * (shape is None) + 4
        corner, extent = box[1:3] * size - margin, (box[3:] - box[1:3]) * size + 2 * margin
        patch_size = np.ceil(extent * np.abs(scale)).astype(int)
        if (patch_size > np.array(self._recipe.crop) * 0.7).any() or (patch_size < 4).any():
            return
        place = rng.integers(0, np.array(self._recipe.crop) - patch_size)
        if ((crop.boxes[:, 1:3] < place + patch_size) & (crop.boxes[:, 3:] > place)).all(1).any():
            return
        linear, offset = np.diag(scale), patch_size / 2 - scale * (corner + extent / 2)
        across, down = (
            np.clip(np.minimum(np.arange(side), np.arange(side)[::-1]) / fade, 0, 1).astype(np.float32)
            for side, fade in zip(patch_size, margin * np.abs(scale) * 0.8, strict=True)
        )
        alpha = np.outer(down, across)
        matrix = np.column_stack([linear, offset + (scale - 1) / 2])
        if shape is not None:
            corners = box[1:] * np.tile(size, 2)
            stretch = np.diag((corners[2:] - corners[:2]) / size_of(shape))
            placing = matrix @ np.vstack([np.column_stack([stretch, corners[:2]]), (0, 0, 1)])
            alpha = cv2.GaussianBlur(cv2.warpAffine(shape, placing, tuple(patch_size)), (0, 0), rng.uniform(0.5, 1.5))
        for sensor, picture in pictures.items():
            patch = cv2.warpAffine(picture, matrix, tuple(patch_size), borderMode=cv2.BORDER_REPLICATE)
            target = crop.pictures[sensor][place[1] : place[1] + patch_size[1], place[0] : place[0] + patch_size[0]]
            if shape is None:
                patch = cv2.add(patch, (0.7 * (np.median(target[::3, ::3]) - np.median(patch[::3, ::3])),) * 4)
            else:
                patch = clutter.camouflage(rng, patch, alpha, target)
            target[:] = cv2.blendLinear(patch, np.ascontiguousarray(target), alpha, 1 - alpha)
        shown = example if shape is None else replace(example, boxes=box[None])
        pasted = _move_boxes(shown, size, linear, offset, patch_size, least_share=0.5)
        crop.boxes = np.concatenate([crop.boxes, pasted + np.array([0, *place, *place], np.float32)])

    def _vary_sensors(self, rng: Generator, crop: Crop) -> None:
        recorded = list(crop.pictures)
        missing = [sensor for sensor in self._recipe.sensors if sensor not in recorded]
        if "dolp" in recorded[1:] and rng.random() < self._chances.drop_sensor:  # alone, DoLP shows too little
            del crop.pictures["dolp"]
        elif len(recorded) > 1 and "dolp" not in recorded and rng.random() < self._chances.drop_sensor:
            readable = [s for s in recorded if SENSORS[s].radiometric or crop.thumbnails[s].mean() > _DARK_LEVEL]
            if readable:
                kept = readable[0 if rng.random() < 0.8 else rng.integers(len(readable))]
                crop.pictures = {kept: crop.pictures[kept]}
        elif missing and rng.random() < self._chances.invent_sensor:
            invented = cameras.false_tones(rng, luminance(crop.pictures[recorded[0]]), SENSORS[missing[0]].channels)
            crop.pictures[missing[0]] = cv2.GaussianBlur(invented, (3, 3), rng.uniform(0.4, 1.2))
            crop.thumbnails[missing[0]] = np.ascontiguousarray(invented[::4, ::4])

    def _vary_camera(self, rng: Generator, sensor: str, picture: Image, thumbnail: Image) -> tuple[Image, Image]:
        if SENSORS[sensor].radiometric and rng.random() < self._chances.thermal_gain:
            table = cameras.automatic_gain(rng, thumbnail)
        else:
            gain, gamma = cameras.log_uniform(rng, 0.7, 1.4), cameras.log_uniform(rng, 0.65, 1.4)
            table = cameras.exposure(rng, gain, gamma, SENSORS[sensor].channels)
        if picture.ndim == 3 and rng.random() < 0.3:  # clothes and paint come in any colour
            picture = np.ascontiguousarray(picture[..., rng.permutation(3)])
        picture = cv2.LUT(picture, table)
        if rng.random() < self._chances.blur:
            picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.5, 1.4))
        if rng.random() < self._chances.noise:
            picture = cameras.add_noise(rng, picture, rng.uniform(0.02, 0.15) * float(thumbnail.std()))
        return picture, cv2.LUT(thumbnail, table)


def _mix(crop: Crop, other: Crop, share: float) -> None:
    if crop.pictures.keys() == other.pictures.keys():
        for sensor, picture in other.pictures.items():
            crop.pictures[sensor] = cv2.addWeighted(crop.pictures[sensor], 1 - share, picture, share, 0)
            crop.thumbnails[sensor] = np.ascontiguousarray(crop.pictures[sensor][::4, ::4])
        crop.boxes = np.concatenate([crop.boxes, other.boxes])


def _mosaic(crop: Crop, others: list[Crop], meeting: Array) -> None:
    (x, y), (width, height) = meeting.astype(int), size_of(next(iter(crop.pictures.values())))
    if all(other.pictures.keys() == crop.pictures.keys() for other in others):
        quarters, boxes = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)], []
        for other, (left, top, right, bottom) in zip([crop, *others], quarters, strict=True):
            for sensor, picture in other.pictures.items():
                crop.pictures[sensor][top:bottom, left:right] = picture[top:bottom, left:right]
            boxes.append(_clip_boxes(other.boxes, (left, top), (right, bottom)))
        crop.boxes = np.concatenate(boxes)


def _clip_boxes(boxes: Array, low: Any, high: Any, least_share: float = _LEAST_VISIBLE_SHARE) -> Array:
    """Less those that are mostly outside."""
    corners = boxes[:, 1:].reshape(-1, 2, 2)
    clipped = np.clip(corners, low, high)
    sides, whole = np.diff(clipped, axis=1)[:, 0], np.diff(corners, axis=1)[:, 0]
    kept = (sides.prod(1) >= least_share * whole.prod(1)) & (sides.min(1) >= _LEAST_SIDE_PX)
    return np.column_stack([boxes[:, 0], clipped.reshape(-1, 4)])[kept].astype(np.float32)


def _move_boxes(
    example: Example,
    size: Array,
    linear: Array,
    offset: Array,
    canvas: Array,
    least_share: float = _LEAST_VISIBLE_SHARE,
) -> Array:
    """The example's boxes on the canvas, clipped to it."""
    assert example.boxes is not None
    low, high = example.boxes[:, 1:3] * size, example.boxes[:, 3:] * size
    # The bounds of each box's inscribed ellipse: those of its corners would grow with every turn.
    centres, halves = (low + high) / 2 @ linear.T + offset, np.sqrt(((high - low) / 2) ** 2 @ (linear**2).T)
    return _clip_boxes(
        np.column_stack([example.boxes[:, 0], centres - halves, centres + halves]), 0, canvas, least_share
    )

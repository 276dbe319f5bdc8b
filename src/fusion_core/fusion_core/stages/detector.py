"""Objects, from all sensors that are present or from the fused picture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from pydantic import Field, field_validator

from fusion_core.detections import Detections
from fusion_core.frames import FrameSet
from fusion_core.images.resizing import resize
from fusion_core.images.types import Array, Image, Size, size_of
from fusion_core.models.model import Model
from fusion_core.models.standardize import standardizing_table, write_planes
from fusion_core.sensors import FUSED, SENSORS
from fusion_core.stages.boxes import read_candidates, suppress
from fusion_core.stages.stage import Stage, StageSettings
from fusion_core.stages.tiling import Tile, tiles_of, uncut
from fusion_core.tracking import Tracker

_UNIT_TABLE = np.arange(256, dtype=np.float32) / 255
_ULTRALYTICS_PADDING = 114 / 255


class DetectorSettings(StageSettings):
    sonar_model: str = ""
    """The underwater rig's second model, for the sonar; `model` is then the camera's."""
    min_score: float | None = Field(None, ge=0, le=1)
    """Detections below this score are left out; unset takes the model's own threshold."""
    classes: list[str] = []
    """The labels to report; empty reports all."""
    track: bool = True
    """Give each object an id that lasts from frame to frame."""
    tile_px: int = Field(0, ge=0, le=8192)
    """Also search overlapping tiles of this side, for small objects in large frames; 0 turns it off."""

    @field_validator("tile_px")
    @classmethod
    def _check_tile(cls, side: int) -> int:
        if 0 < side < 256:
            raise ValueError("must be 0, or at least 256")
        return side


class DetectorStage(Stage[Detections]):
    def __init__(
        self,
        model: Model,
        sensors: Sequence[str],
        settings: DetectorSettings,
        fuse: Callable[[FrameSet], Image],
        tracker: Tracker,
    ) -> None:
        super().__init__(model)
        metadata = model.metadata
        self._check_sensors([*sensors, FUSED])
        self._refuse_unless(
            metadata.preprocessing != "unit_luminance" and bool(metadata.labels), "a detector's metadata"
        )
        self._settings, self._fuse, self._tracker = settings, fuse, tracker
        self._wanted = [index for index, name in enumerate(metadata.labels) if name in (settings.classes or [name])]
        self.min_score = metadata.min_score if settings.min_score is None else settings.min_score
        planes, _ = self._planes({}, (640, 480))
        shape = model(planes).shape
        fits = shape[0] == 4 + len(metadata.labels) if metadata.box_layout == "anchors" else shape[-1] == 6
        self._refuse_unless(
            len(shape) == 2 and fits, f"boxes with {len(metadata.labels)} classes, not an output of {shape}"
        )

    def _process(self, frames: FrameSet) -> Detections:
        wanted = self.model.metadata.sensors
        size, shown = frames.grid_size, [name for name in wanted if name in frames.picture_names]
        pictures = {name: resize(frames.picture(name), size) for name in shown}
        sensors = tuple(shown if set(shown) <= frames.frames.keys() and FUSED not in wanted else frames.frames)
        if FUSED in wanted:
            pictures[FUSED] = self._fuse(frames)
        coverage = {sensor: frames.warp.coverage for sensor in list(frames.frames)[1:] if frames.warp}
        tiles = tiles_of(size, self._settings.tile_px) if pictures else []
        rows = suppress(np.concatenate([np.zeros((0, 6)), *(self._search(pictures, coverage, t, size) for t in tiles)]))
        boxes, camera = rows[:, :4] * (frames.main.size[0] / size[0]), frames.main.camera
        detections = Detections(
            boxes,
            rows[:, 4],
            rows[:, 5].astype(int),
            tuple(self.model.metadata.labels),
            frames.main_sensor,
            sensors,
            bearings_rad=camera.bearings_rad((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5) if camera else None,
        )
        if self._settings.track:
            return replace(detections, tracks=self._tracker.update(detections, frames.sequence, frames.main.size))
        return detections

    def _search(self, pictures: Mapping[str, Image], coverage: Mapping[str, Image], tile: Tile, size: Size) -> Array:
        """Candidates of one tile, in frame pixels."""
        left, top, right, bottom = tile
        part = np.s_[top:bottom, left:right]
        planes, scaled = self._planes(
            {sensor: picture[part] for sensor, picture in pictures.items()},
            (right - left, bottom - top),
            {sensor: mask[part] for sensor, mask in coverage.items()},
        )
        rows = read_candidates(self.model(planes), self.model.metadata.box_layout, size_of(planes[0]), self.min_score)
        corners = rows[:, :4].reshape(-1, 2, 2) * ((right - left) / scaled[0], (bottom - top) / scaled[1]) + (left, top)
        rows[:, :4] = corners.clip((left, top), (right, bottom)).reshape(-1, 4)
        solid = (rows[:, 2:4] - rows[:, :2] >= 1).all(1)
        return rows[solid & uncut(rows, tile, size) & np.isin(rows[:, 5], self._wanted)]

    def _planes(
        self, pictures: Mapping[str, Image], size: Size, coverage: Mapping[str, Image] | None = None
    ) -> tuple[Array, Size]:
        """The model's input, and the size of the picture in its top left. The shape is kept, and the rest padded."""
        metadata, fixed = self.model.metadata, self.model.fixed_size
        bounds = fixed or (metadata.input_side or max(size),) * 2
        scale = min(bounds[0] / size[0], bounds[1] / size[1])
        width, height = (max(1, round(side * scale)) for side in size)
        columns, rows = fixed or (width + -width % metadata.size_multiple, height + -height % metadata.size_multiple)
        standardized = metadata.preprocessing == "standardized"
        channels = [SENSORS[sensor].channels for sensor in metadata.sensors]
        planes = np.full((sum(channels), rows, columns), 0 if standardized else _ULTRALYTICS_PADDING, np.float32)
        for sensor, own in zip(metadata.sensors, np.split(planes, np.cumsum(channels)[:-1]), strict=True):
            if sensor not in pictures:
                continue
            picture = resize(pictures[sensor], (width, height))
            mask = cv2.resize(coverage[sensor], (width, height)) if coverage and sensor in coverage else None
            write_planes(picture, standardizing_table(picture, mask) if standardized else _UNIT_TABLE, own)
            if mask is not None and standardized:  # outside its field of view a sensor is absent
                own[:, :height, :width] *= mask
        return planes, (width, height)

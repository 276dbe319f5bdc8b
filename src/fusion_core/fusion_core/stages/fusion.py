"""Two sensors' luminance fused by a model, under the first sensor's colour."""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.frames import FrameSet
from fusion_core.images.levels import luminance
from fusion_core.images.types import Image
from fusion_core.models.model import Model
from fusion_core.stages.side_by_side import Placement
from fusion_core.stages.stage import Stage


class FusionStage(Stage[Image]):
    """Gives a BGR picture on the main sensor's pixels. With one sensor it is that sensor's picture."""

    def __init__(self, model: Model, sensors: Sequence[str]) -> None:
        super().__init__(model)
        self._check_sensors(sensors)
        metadata = model.metadata
        self._refuse_unless(
            len(metadata.sensors) == 2 and metadata.preprocessing == "unit_luminance", "two luminances in"
        )
        self._refuse_unless(model.fixed_size is None, "a model that takes any image size")
        side = 32 * metadata.size_multiple
        self._refuse_unless(model(np.zeros((2, side, side), np.float32)).shape == (1, side, side), "one luminance out")

    def placement(self, frames: FrameSet) -> Placement:
        return {frames.main_sensor: (frames.grid_size[0] / frames.main.size[0], 0)}

    def _process(self, frames: FrameSet) -> Image:
        colour, sensors = frames.backdrop(), self.model.metadata.sensors
        if not set(sensors) <= set(frames.picture_names):
            return colour
        region = frames.warp.covered if frames.warp else np.s_[:, :]
        greys = {sensor: luminance(frames.picture(sensor)[region]) for sensor in sensors}
        before, after = greys[frames.picture_names[0]], self._fuse([greys[sensor] for sensor in sensors])
        if frames.warp is None:
            return relight(colour, before, after)
        coverage = frames.warp.coverage[region]
        fused = colour.copy()
        fused[region] = relight(colour[region], before, cv2.blendLinear(after, before, coverage, 1 - coverage))
        return fused

    def _fuse(self, greys: Sequence[Image]) -> Image:
        height, width = greys[0].shape
        planes = np.empty(
            (2, *(side + -side % self.model.metadata.size_multiple for side in (height, width))), np.float32
        )
        for plane, grey in zip(planes, greys, strict=True):
            if grey.shape != plane.shape:
                grey = cv2.copyMakeBorder(
                    grey, 0, plane.shape[0] - height, 0, plane.shape[1] - width, cv2.BORDER_REFLECT
                )
            np.multiply(grey, np.float32(1 / 255), out=plane)
        fused = self.model(planes)[0, :height, :width]
        return cv2.addWeighted(fused, 255, fused, 0, 0, dtype=cv2.CV_8U)


def relight(colour: Image, before: Image, after: Image) -> Image:
    """Moves all three channels by the change in luminance, which leaves the chroma as it was."""
    rise, fall = (cv2.cvtColor(cv2.subtract(a, b), cv2.COLOR_GRAY2BGR) for a, b in ((after, before), (before, after)))
    return cv2.subtract(cv2.add(colour, rise, dst=rise), fall, dst=rise)

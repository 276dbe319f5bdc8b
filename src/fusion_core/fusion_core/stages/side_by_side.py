"""The picture of sensors that share no pixel grid."""

import cv2

from fusion_core.frames import FrameSet
from fusion_core.images.levels import as_bgr
from fusion_core.images.resizing import resize
from fusion_core.images.types import MAX_SIDE, Image
from fusion_core.sonar.fan import draw_rings
from fusion_core.stages.stage import Stage

Placement = dict[str, tuple[float, int]]
"""For each sensor, the scale of its pixels in the fused picture, and their left edge there."""


class SideBySideStage(Stage[Image]):
    """The main sensor at its own size, then the other at the same height. A fan gets range rings."""

    def placement(self, frames: FrameSet) -> Placement:
        placed, left = {}, 0
        for sensor, frame in frames.frames.items():
            placed[sensor] = min(frames.main.size[1] / frame.size[1], MAX_SIDE / frame.size[0]), left
            left += max(1, round(frame.size[0] * placed[sensor][0]))
        return placed

    def _process(self, frames: FrameSet) -> Image:
        panes = []
        for sensor, (scale, _) in self.placement(frames).items():
            frame = frames.frames[sensor]
            size = max(1, round(frame.size[0] * scale)), frames.main.size[1]
            panes.append(as_bgr(resize(frames.picture(sensor), size)))
            if frame.fan:
                draw_rings(panes[-1], frame.fan, scale)
        return cv2.hconcat(panes)

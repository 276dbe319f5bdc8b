"""Publishes S0, DoLP and AoLP, as numbers and as colour pictures."""

from functools import partial
from typing import Any

from sensor_msgs.msg import Image

from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.polarization.frames import PolarizedFrames
from fusion_nodes import qos
from fusion_nodes.conversions import header_of, image_message
from fusion_nodes.frame_node import FrameNode
from fusion_nodes.picture_publisher import PicturePublisher

_QUANTITIES = ("s0", "dolp", "aolp")


def _numbers(quantity: str, frames: PolarizedFrames, _frames: FrameSet) -> Any:
    return image_message(frames.values(quantity), header_of(frames.main)) if quantity in frames.quantities else None


class StokesNode(FrameNode):
    node_name = "stokes"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.settings.family != "polarization":
            raise FusionError("the stokes node needs a polarization rig; set its `config`")
        self._pictures = {quantity: PicturePublisher(self, f"fusion/{quantity}_colour") for quantity in _QUANTITIES}
        for quantity in _QUANTITIES:
            self._offer_result(f"fusion/{quantity}", Image, partial(_numbers, quantity), qos.PICTURES)

    def _wanted(self) -> bool:
        return super()._wanted() or any(picture.wanted for picture in self._pictures.values())

    def _publish(self, frames: FrameSet) -> None:
        assert isinstance(frames, PolarizedFrames)
        self._publish_results(frames, frames)
        for quantity in frames.quantities:
            if self._pictures[quantity].wanted:
                self._pictures[quantity].publish(frames.coloured(quantity), header_of(frames.main))

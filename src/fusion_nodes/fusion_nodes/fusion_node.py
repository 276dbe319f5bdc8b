"""Publishes the fused picture."""

from typing import Any

from sensor_msgs.msg import CameraInfo

from fusion_core.frames import FrameSet
from fusion_nodes import qos
from fusion_nodes.conversions import camera_info_message, header_of
from fusion_nodes.inference_node import InferenceNode
from fusion_nodes.picture_publisher import PicturePublisher


class FusionNode(InferenceNode):
    node_name = "fusion"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._picture = PicturePublisher(self, "fusion/image")
        self._camera_info = self.create_publisher(CameraInfo, "fusion/camera_info", qos.PICTURES)

    def _wanted(self) -> bool:
        return self._picture.wanted or self._camera_info.get_subscription_count() > 0

    def _publish(self, frames: FrameSet) -> None:
        if self._picture.wanted:
            self._picture.publish(self.stages.fuse(frames), header_of(frames.main))
        if self._camera_info.get_subscription_count():
            size, camera = frames.grid_size, frames.main.camera
            self._camera_info.publish(camera_info_message(frames.main, camera and camera.fitted_to(size), size))

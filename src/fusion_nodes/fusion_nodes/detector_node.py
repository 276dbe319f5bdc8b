"""Publishes detections, and the fused picture with them drawn on."""

from importlib.util import find_spec
from typing import Any

from fusion_msgs.msg import DetectionArray

from fusion_core.annotation import annotate
from fusion_core.frames import FrameSet
from fusion_core.rig_settings import RigSettings
from fusion_nodes import qos
from fusion_nodes.conversions import detections_message, header_of
from fusion_nodes.inference_node import InferenceNode
from fusion_nodes.picture_publisher import PicturePublisher


class DetectorNode(InferenceNode):
    stage_name = "detector"
    fixed_parameters = ("fusion_model",)  # used to draw on, when the fusion node is in another process

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._annotated = PicturePublisher(self, "fusion/annotated")
        self._outputs = [(self.create_publisher(DetectionArray, "fusion/detections", qos.RESULTS), detections_message)]
        if find_spec("vision_msgs"):
            from fusion_nodes.vision_conversions import Detection2DArray, detections_2d_message

            publisher = self.create_publisher(Detection2DArray, "fusion/detections_2d", qos.RESULTS)
            self._outputs.append((publisher, detections_2d_message))

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        return super()._parameter_keys(settings) | {"fusion_model": "fusion.model"}

    def _wanted(self) -> bool:
        return self._annotated.wanted or any(publisher.get_subscription_count() for publisher, _ in self._outputs)

    def _publish(self, frames: FrameSet) -> None:
        detections, header = self.stages["detector"](frames), header_of(frames.main)
        for publisher, convert in self._outputs:
            if publisher.get_subscription_count():
                publisher.publish(convert(detections, header))
        if self._annotated.wanted:
            self._annotated.publish(annotate(self.stages.fuse(frames), detections, frames), header)

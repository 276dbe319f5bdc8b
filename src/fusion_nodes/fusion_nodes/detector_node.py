"""Publishes detections, and the fused picture with them drawn on."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fusion_msgs.msg import DetectionArray

from fusion_core.frames import FrameSet
from fusion_core.health.status import OK, WARN, Status
from fusion_core.rig_settings import RigSettings
from fusion_core.transforms import Transforms
from fusion_nodes import qos
from fusion_nodes.conversions import detections_message, header_of
from fusion_nodes.inference_node import InferenceNode
from fusion_nodes.parameters import section_keys
from fusion_nodes.picture_publisher import PicturePublisher
from fusion_nodes.vision_conversions import detections_2d_message

_JOINING_KEYS = ("position_m", "rotation_deg", "vertical_aperture_deg", "bearing_tolerance_deg", "registered")


class DetectorNode(InferenceNode):
    node_name = "detector"
    # It draws with the other stages' models when their nodes are in other processes.
    fixed_parameters = ("layout", "registered", "fusion_model", "degradation_model")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._annotated = PicturePublisher(self, "fusion/annotated")
        self._offer_result("fusion/detections", DetectionArray, detections_message)
        self._offer_vision_result("fusion/detections_2d", "Detection2DArray", detections_2d_message)
        self._transforms, self._join_note = Transforms(), ""
        if "sonar" in self.settings.sensors:
            from fusion_nodes.markers import MarkerArray, markers_message

            self._offer_result("fusion/markers", MarkerArray, markers_message)
            for topic, profile in (("/tf_static", qos.LATCHED), ("/tf", qos.SENSOR_BEST_EFFORT)):
                if find_spec("tf2_msgs"):
                    self.create_subscription(
                        import_module("tf2_msgs.msg").TFMessage, topic, self._transforms.add, profile
                    )

    def _parameter_keys(self, settings: RigSettings) -> dict[str, str]:
        joining = _JOINING_KEYS if "sonar" in settings.sensors else ()
        models = {f"{stage}_model": f"{stage}.model" for stage in settings.stages}
        return super()._parameter_keys(settings) | models | section_keys("sonar", joining)

    def _wanted(self) -> bool:
        return self._annotated.wanted or super()._wanted()

    def _publish(self, frames: FrameSet) -> None:
        frames.transforms = self._transforms
        detections = self.stages["detector"](frames)
        self._publish_results(detections, frames)
        if len(frames.frames) > 1:
            self._join_note = getattr(detections, "note", "")
        if self._annotated.wanted:
            self._annotated.publish(self.stages.result(frames).annotated(), header_of(frames.main))

    def _statuses(self) -> Iterator[Status]:
        yield from super()._statuses()
        if "sonar" in self.settings.sensors:
            yield Status(
                "join", WARN if self._join_note else OK, self._join_note or "no geometry is known to be missing"
            )

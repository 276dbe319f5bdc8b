"""Results as vision_msgs, which is optional and therefore imported late."""

from typing import Any

from fusion_core.frames import FrameSet
from fusion_core.stages.degradation import Degradation
from fusion_nodes.conversions import header_of


def detections_2d_message(detections: Any, frames: FrameSet) -> Any:
    """Each box has the header of the sensor whose pixels it is in."""
    from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

    message = Detection2DArray(header=header_of(frames.main))
    for record in detections.records():
        left, top, right, bottom = record["box"]
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = record["label"], record["score"]
        item = Detection2D(
            header=header_of(frames.frames[record["frame"]]), id=str(record.get("track", "")), results=[result]
        )
        item.bbox.center.position.x, item.bbox.center.position.y = (left + right) / 2, (top + bottom) / 2
        item.bbox.size_x, item.bbox.size_y = right - left, bottom - top
        message.detections.append(item)
    return message


def classification_message(degradation: Degradation, frames: FrameSet) -> Any:
    """The steady label comes first, then the others by score."""
    from vision_msgs.msg import Classification, ObjectHypothesis

    ranked = sorted(degradation.scores.items(), key=lambda item: (item[0] != degradation.label, -item[1]))
    results = [ObjectHypothesis(class_id=name, score=score) for name, score in ranked]
    return Classification(header=header_of(frames.main), results=results)

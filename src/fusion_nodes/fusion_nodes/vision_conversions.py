"""Detections as vision_msgs, which is optional."""

from typing import Any

from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from fusion_core.detections import Detections


def detections_2d_message(detections: Detections, header: Any) -> Any:
    message = Detection2DArray(header=header)
    for record in detections.records():
        left, top, right, bottom = record["box"]
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = record["label"], record["score"]
        item = Detection2D(header=header, id=str(record.get("track", "")), results=[result])
        item.bbox.center.position.x, item.bbox.center.position.y = (left + right) / 2, (top + bottom) / 2
        item.bbox.size_x, item.bbox.size_y = right - left, bottom - top
        message.detections.append(item)
    return message

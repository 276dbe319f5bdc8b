"""Between fusion_core's types and ROS messages."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from fusion_msgs.msg import Degradation, Detection, DetectionArray, SensorFrame, SynchronizedFrame
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import image_fields
from fusion_core.images.types import Array, Size
from fusion_core.sonar.fan import Fan


def header_of(frame: Frame) -> Any:
    sec, nanosec = divmod(frame.stamp_ns, 1_000_000_000)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame.frame_id)


def byte_array(content: Any) -> "array[int]":
    """rclpy takes this as it is, but checks bytes or an ndarray one value at a time."""
    data = array("B")
    data.frombytes(content)
    return data


def image_message(image: Array, header: Any, pattern: str = "") -> Any:
    data = byte_array(np.ascontiguousarray(image).view(np.uint8).data)
    return Image(header=header, data=data, **image_fields(image, pattern))


def camera_info_message(frame: Frame, geometry: Camera | Fan | None, size: Size | None = None) -> Any:
    width, height = size or frame.size
    return CameraInfo(header=header_of(frame), width=width, height=height, **geometry.info_fields() if geometry else {})


def frames_message(frames: FrameSet, sensors: Iterable[str]) -> Any:
    message = SynchronizedFrame(
        header=header_of(frames.main), skew_s=frames.skew_s, sequence=frames.sequence, note=frames.note
    )
    for sensor in sensors:
        part = SensorFrame(sensor=sensor, present=sensor in frames.frames)
        if frame := frames.frames.get(sensor):
            assert frame.window is not None
            part.image, part.camera_info = (
                image_message(frame.image, header_of(frame), frame.pattern),
                camera_info_message(frame, frame.fan or frame.camera),
            )
            part.black_level, part.white_level = map(float, frame.window)
        message.frames.append(part)
    if warp := frames.warp:
        message.homography = list(map(float, warp.homography))
        target, source = frames.frames.values()
        message.source_lens = camera_info_message(source, warp.source_camera)
        message.target_lens = camera_info_message(target, warp.target_camera)
    return message


def frames_from_message(message: Any) -> FrameSet:
    frames = {
        part.sensor: Frame.from_message(part.image, part.sensor, part.camera_info, (part.black_level, part.white_level))
        for part in message.frames
        if part.present
    }
    warp = None
    if len(message.homography):
        target, source = frames.values()
        cameras = Camera.from_info(message.source_lens), Camera.from_info(message.target_lens)
        warp = Warp(tuple(message.homography), source.size, target.size, *cameras)
    return FrameSet(frames, sequence=message.sequence, skew_s=message.skew_s, warp=warp, note=message.note)


def degradation_message(degradation: Any, frames: FrameSet) -> Any:
    labels, scores = zip(*degradation.scores.items(), strict=True)
    return Degradation(header=header_of(frames.main), label=degradation.label, labels=labels, scores=scores)


def detections_message(detections: Any, frames: FrameSet) -> Any:
    sensors = list(detections.sensors)
    defaults = {"sensors": sensors, "bearing_rad": math.nan, "range_m": math.nan}
    objects = [
        Detection(**defaults | {key: value for key, value in record.items() if key not in ("partner", "ambiguous")})
        for record in detections.records()
    ]
    return DetectionArray(header=header_of(frames.main), sensors=sensors, detections=objects)

"""Between fusion_core's types and ROS messages."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from fusion_msgs.msg import Detection, DetectionArray, SensorFrame, SynchronizedFrame
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from fusion_core.alignment.warp import Warp
from fusion_core.camera import Camera
from fusion_core.detections import Detections
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import image_fields
from fusion_core.images.types import Array


def header_of(frame: Frame) -> Any:
    sec, nanosec = divmod(frame.stamp_ns, 1_000_000_000)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame.frame_id)


def byte_array(content: Any) -> "array[int]":
    """rclpy takes this as it is, but checks bytes or an ndarray one value at a time."""
    data = array("B")
    data.frombytes(content)
    return data


def image_message(image: Array, header: Any) -> Any:
    return Image(header=header, data=byte_array(np.ascontiguousarray(image).view(np.uint8).data), **image_fields(image))


def camera_info_message(frame: Frame, camera: Camera | None) -> Any:
    info = CameraInfo(header=header_of(frame), width=frame.size[0], height=frame.size[1])
    if camera:
        info.distortion_model, info.d = camera.model, list(camera.distortion or [0.0] * 5)
        info.k, info.r, info.p = (
            camera.matrix.ravel(),
            np.eye(3).ravel(),
            np.pad(camera.matrix, ((0, 0), (0, 1))).ravel(),
        )
    return info


def frames_message(frames: FrameSet, sensors: Iterable[str]) -> Any:
    message = SynchronizedFrame(
        header=header_of(frames.main), skew_s=frames.skew_s, sequence=frames.sequence, note=frames.note
    )
    for sensor in sensors:
        part = SensorFrame(sensor=sensor, present=sensor in frames.frames)
        if frame := frames.frames.get(sensor):
            assert frame.window is not None
            part.image, part.camera_info = (
                image_message(frame.image, header_of(frame)),
                camera_info_message(frame, frame.camera),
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
        part.sensor: Frame.from_message(
            part.image, Camera.from_info(part.camera_info), (part.black_level, part.white_level)
        )
        for part in message.frames
        if part.present
    }
    warp = None
    if len(message.homography):
        target, source = frames.values()
        cameras = Camera.from_info(message.source_lens), Camera.from_info(message.target_lens)
        warp = Warp(tuple(message.homography), source.size, target.size, *cameras)
    return FrameSet(frames, sequence=message.sequence, skew_s=message.skew_s, warp=warp, note=message.note)


def detections_message(detections: Detections, header: Any) -> Any:
    sensors, unknown = list(detections.sensors), {"bearing_rad": math.nan, "range_m": math.nan}
    objects = [Detection(sensors=sensors, **unknown | record) for record in detections.records()]
    return DetectionArray(header=header, sensors=sensors, detections=objects)

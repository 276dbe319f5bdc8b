"""The message types that bags are read and written with."""

from functools import cache
from typing import Any

from fusion_core.sonar.ping import DEFINITIONS

IMAGE, COMPRESSED_IMAGE, CAMERA_INFO = (
    f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo")
)
TF = "tf2_msgs/msg/TFMessage"


@cache
def typestore(is_ros1: bool = False) -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore  # a live rig need not pay for these

    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    for name, text in (DEFINITIONS | {TF: "geometry_msgs/TransformStamped[] transforms"}).items():
        store.register(get_types_from_msg(text, name))
    return store

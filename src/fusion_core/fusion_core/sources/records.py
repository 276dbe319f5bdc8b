"""Serialized sensor messages: what the player publishes and `fusion bag` stores."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.images.messages import image_fields
from fusion_core.rig_settings import info_topic

IMAGE, COMPRESSED_IMAGE, CAMERA_INFO = (
    f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo")
)
_BAG_VERSION: Final = 8


@dataclass(frozen=True)
class Record:
    sensor: str
    kind: str
    time_ns: int
    cdr: bytes

    def topic(self, image_topics: Mapping[str, str]) -> str:
        image = image_topics[self.sensor].removesuffix("/compressed")
        return {IMAGE: image, COMPRESSED_IMAGE: f"{image}/compressed", CAMERA_INFO: info_topic(image)}[self.kind]


def image_records(frame_sets: Iterable[FrameSet]) -> Iterator[Record]:
    store = get_typestore(Stores.ROS2_JAZZY)
    types: dict[str, Any] = store.types
    for frames in frame_sets:
        for sensor, frame in frames.frames.items():
            stamp = types["builtin_interfaces/msg/Time"](*divmod(frame.stamp_ns, 1_000_000_000))
            header = types["std_msgs/msg/Header"](stamp, frame.frame_id)
            data = np.ascontiguousarray(frame.image).view(np.uint8).ravel()
            message = types[IMAGE](header=header, data=data, **image_fields(frame.image))
            yield Record(sensor, IMAGE, frame.stamp_ns, bytes(store.serialize_cdr(message, IMAGE)))


def write_bag(records: Iterable[Record], path: Path, image_topics: Mapping[str, str], storage: str = "mcap") -> None:
    """A ROS 2 bag folder, which appears only once it is whole."""
    if path.exists():
        raise FusionError(f"{path} exists already; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    store = get_typestore(Stores.ROS2_JAZZY)
    with TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        partial = Path(scratch) / path.name
        with Writer(partial, version=_BAG_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
            connections = {}
            for record in records:
                topic = "/" + record.topic(image_topics).lstrip("/")
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, record.kind, typestore=store)
                writer.write(connections[topic], record.time_ns, record.cdr)
        partial.replace(path)

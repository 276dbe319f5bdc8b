"""Serialized sensor messages: what the player publishes and `fusion bag` stores."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import image_fields
from fusion_core.polarization.mosaic import as_mosaic
from fusion_core.rig_settings import info_topic
from fusion_core.sources.message_types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TF, typestore

_BAG_VERSION: Final = 8


@dataclass(frozen=True)
class Record:
    sensor: str
    """Or `tf` or `tf_static`."""
    kind: str
    time_ns: int
    cdr: bytes

    def topic(self, image_topics: Mapping[str, str]) -> str:
        if self.kind == TF:
            return f"/{self.sensor}"
        image = image_topics[self.sensor].removesuffix("/compressed")
        return {COMPRESSED_IMAGE: f"{image}/compressed", CAMERA_INFO: info_topic(image)}.get(self.kind, image)


def image_records(frame_sets: Iterable[FrameSet]) -> Iterator[Record]:
    store = typestore()
    types: dict[str, Any] = store.types
    for frames in frame_sets:
        for sensor, frame in frames.frames.items():
            if sensor == "mosaic" and frame.lossy:  # a raw message would hide the damage
                as_mosaic(frame.image, frame.lossy)
            stamp = types["builtin_interfaces/msg/Time"](*divmod(frame.stamp_ns, 1_000_000_000))
            header = types["std_msgs/msg/Header"](stamp, frame.frame_id)
            if geometry := frame.fan or frame.camera:
                fields = {"r": np.eye(3).ravel(), "p": np.zeros(12), "binning_x": 0, "binning_y": 0} | {
                    key: np.array(v) if isinstance(v, list) else v for key, v in geometry.info_fields().items()
                }
                whole = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
                info = types[CAMERA_INFO](header, *frame.size[::-1], roi=whole, **fields)
                yield Record(sensor, CAMERA_INFO, frame.stamp_ns, bytes(store.serialize_cdr(info, CAMERA_INFO)))
            data = np.ascontiguousarray(frame.image).view(np.uint8).ravel()
            message = types[IMAGE](header=header, data=data, **image_fields(frame.image, frame.pattern))
            yield Record(sensor, IMAGE, frame.stamp_ns, bytes(store.serialize_cdr(message, IMAGE)))


def as_fan(ping: Record) -> Iterator[Record]:
    """A ping as an image and its scale, for a graph that lacks marine_acoustic_msgs."""
    frame = Frame.from_message(typestore().deserialize_cdr(ping.cdr, ping.kind), ping.sensor)
    return (replace(record, time_ns=ping.time_ns) for record in image_records([FrameSet({ping.sensor: frame})]))


def write_bag(records: Iterable[Record], path: Path, image_topics: Mapping[str, str], storage: str = "mcap") -> None:
    """A ROS 2 bag folder, which appears only once it is whole."""
    if path.exists():
        raise FusionError(f"{path} exists already; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    store = typestore()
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

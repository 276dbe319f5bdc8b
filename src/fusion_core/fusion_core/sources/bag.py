"""ROS 2 bags (MCAP or sqlite3) and ROS 1 bags, read without ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from fusion_core.camera import Camera
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import RigSettings, info_topic
from fusion_core.sources.records import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, Record
from fusion_core.sources.source import Source


class BagSource(Source):
    def __init__(self, path: Path, settings: RigSettings) -> None:
        super().__init__(path, settings)
        with self._reader() as reader:
            counts = {name: t.msgcount for name, t in reader.topics.items() if t.msgtype in (IMAGE, COMPRESSED_IMAGE)}
        self._sensors: dict[str, str] = {}
        """By the topic in the bag, for images and camera_info."""
        listing = f"its image topics are {', '.join(counts) or 'none'}"
        used = []
        for sensor, wanted in settings.topics.items():
            if topic := _find_topic(wanted, [name for name, count in counts.items() if count]):
                self._sensors |= {topic: sensor, info_topic(topic): sensor}
                used.append(counts[topic])
            else:
                self.report(f"{path} has no {wanted}; {listing}")
        if not used:
            wanted = " or ".join(settings.topics.values())
            raise FusionError(f"{path} has no {wanted}; {listing}. Name yours under sensors.SENSOR.topic")
        self.expected = min(used)

    def __iter__(self) -> Iterator[FrameSet]:
        def arrivals() -> Iterator[tuple[str, int, int, tuple[str, Any]]]:
            for sensor, kind, time_ns, message, _ in self._messages():
                if kind == CAMERA_INFO:
                    cameras[sensor] = Camera.from_info(message)
                else:
                    yield sensor, stamp_ns(message), time_ns, (sensor, message)

        # A driver sends camera_info just after each image, so the first frame's is looked up ahead.
        cameras: dict[str, Camera | None] = {}
        for sensor in set(self._sensors.values()):
            first = next(self._messages(info_of=sensor), None)
            cameras[sensor] = Camera.from_info(first[3]) if first else None
        return self._paired(arrivals(), lambda item: Frame.from_message(item[1], cameras[item[0]]))

    def records(self) -> Iterator[Record]:
        """The rig's messages as recorded, for publishing."""
        return (Record(sensor, kind, time_ns, cdr()) for sensor, kind, time_ns, _, cdr in self._messages())

    def _messages(self, info_of: str | None = None) -> Iterator[tuple[str, str, int, Any, Any]]:
        """Sensor, type, time of recording, the message, and a function that gives its ROS 2 serialization."""
        kinds = (CAMERA_INFO,) if info_of else (CAMERA_INFO, IMAGE, COMPRESSED_IMAGE)
        with self._reader() as reader:
            ours = [c for c in reader.connections if c.topic in self._sensors and c.msgtype in kinds]
            chosen = [c for c in ours if info_of in (None, self._sensors[c.topic])]
            try:
                for connection, time_ns, raw in reader.messages(chosen) if chosen else ():
                    kind = connection.msgtype

                    def cdr(raw: bytes = raw, kind: str = kind) -> bytes:
                        return bytes(raw if reader.is2 else get_typestore(Stores.ROS2_JAZZY).ros1_to_cdr(raw, kind))

                    yield self._sensors[connection.topic], kind, time_ns, reader.deserialize(raw, kind), cdr
            except Exception as error:  # each storage format has exceptions of its own
                self.report(f"{self.path} is damaged, and was read only up to the damage: {error}")

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        try:
            reader = AnyReader([self.path], default_typestore=get_typestore(Stores.ROS2_JAZZY))
            reader.open()
        except Exception as error:
            raise FusionError(f"{self.path} cannot be opened as a bag: {error}") from None
        try:
            yield reader
        finally:
            reader.close()


def _find_topic(wanted: str, topics: list[str]) -> str | None:
    """Raw before compressed, and at the root before a namespace, which only a relative name may be in."""
    forms = ["/" + wanted.lstrip("/") + suffix for suffix in ("", "/compressed")]
    for form in forms:
        for topic in topics:
            if "/" + topic.lstrip("/") == form:
                return topic
    for form in forms * (not wanted.startswith("/")):
        nested = [topic for topic in topics if topic.endswith(form)]
        if len(nested) > 1:
            raise FusionError(f"{' and '.join(nested)} both fit {wanted}; name one under sensors.SENSOR.topic")
        if nested:
            return nested[0]
    return None

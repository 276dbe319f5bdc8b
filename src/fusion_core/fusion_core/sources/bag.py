"""ROS 2 bags (MCAP or sqlite3) and ROS 1 bags, read without ROS."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.messages import stamp_ns
from fusion_core.rig_settings import RigSettings, info_topic
from fusion_core.sonar.ping import PING
from fusion_core.sources.bag_files import BagFiles
from fusion_core.sources.message_types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TF, typestore
from fusion_core.sources.records import Record
from fusion_core.sources.source import Source
from fusion_core.transforms import Transforms


class BagSource(Source):
    def __init__(self, path: Path, settings: RigSettings) -> None:
        super().__init__(path, settings)
        self._files = BagFiles(path, self.report)
        stored = self._files.counts
        counts = {topic: n for (topic, kind), n in stored.items() if n and kind in (IMAGE, COMPRESSED_IMAGE, PING)}
        pings = [topic for (topic, kind), count in stored.items() if count and kind == PING]
        self._sensors: dict[str, str] = {}
        """By the topic in the bag, for images and camera_info."""
        self._tf_topics = [topic for topic, kind in stored if kind == TF and "sonar" in settings.sensors]
        listing = f"its image topics are {', '.join(counts) or 'none'}"
        self.missing: dict[str, str] = {}
        """For each sensor that was not recorded, what to do."""
        for sensor, wanted in settings.topics.items():
            only_ping = pings[0] if wanted == "sonar/image_raw" and len(pings) == 1 else None
            if topic := _find_topic(wanted, list(counts)) or only_ping:
                self._sensors |= {topic: sensor, info_topic(topic): sensor}
            else:
                self.missing[sensor] = f"{path} has no {wanted}; {listing}. Name yours under sensors.{sensor}.topic"
                self.report(self.missing[sensor])
        if not self._sensors:
            wanted = " or ".join(settings.topics.values())
            raise FusionError(f"{path} has no {wanted}; {listing}. Name yours under sensors.SENSOR.topic")
        self.expected = min(counts[topic] for topic in self._sensors if topic in counts)

    def __iter__(self) -> Iterator[FrameSet]:
        def arrivals() -> Iterator[tuple[str, int, int, tuple[str, Any, Any]]]:
            for sensor, kind, time_ns, message in self.messages([*self._sensors, *self._tf_topics]):
                if kind == CAMERA_INFO:
                    infos[sensor] = message
                elif kind == TF:
                    transforms.add(message)
                else:
                    yield sensor, stamp_ns(message), time_ns, (sensor, message, infos.get(sensor))

        # A driver sends camera_info just after each image, so the first frame's is looked up ahead.
        infos, transforms = {}, Transforms()
        for topic in (topic for topic, kind in self._files.counts if kind == CAMERA_INFO and topic in self._sensors):
            infos[self._sensors[topic]] = next((message for *_, message in self.messages([topic])), None)
        paired = self._paired(arrivals(), lambda item: Frame.from_message(item[1], item[0], item[2]))
        return (replace(frames, transforms=transforms) for frames in paired)

    def messages(self, topics: Collection[str] | None = None) -> Iterator[tuple[str, str, int, Any]]:
        """Sensor, type, time of recording and message; by default of the rig's own topics."""
        store = typestore(self._files.is_ros1)
        deserialize = store.deserialize_ros1 if self._files.is_ros1 else store.deserialize_cdr
        for topic, kind, time_ns, content in self._files.messages(topics or self._sensors):
            if kind in (IMAGE, COMPRESSED_IMAGE, PING, CAMERA_INFO, TF):
                try:
                    message = deserialize(content, kind)
                except Exception:  # whichever step of the generated parser meets the damage
                    self.report(f"{topic} has damaged messages, which are left out")
                else:
                    yield self._sensors.get(topic, ""), kind, time_ns, message

    def records(self) -> Iterator[Record]:
        """The rig's messages as recorded, for publishing."""
        for topic, kind, time_ns, content in self._files.messages([*self._sensors, *self._tf_topics]):
            if kind in (IMAGE, COMPRESSED_IMAGE, PING, CAMERA_INFO, TF):
                cdr = typestore().ros1_to_cdr(content, kind) if self._files.is_ros1 else content
                yield Record(self._sensors.get(topic) or topic.rpartition("/")[2], kind, time_ns, bytes(cdr))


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

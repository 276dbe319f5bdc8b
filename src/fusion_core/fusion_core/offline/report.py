"""report.html: what a run found, what went wrong, and frames to look at."""

import base64
from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader

from fusion_core.files import write_atomically
from fusion_core.frames import FrameSet
from fusion_core.images.codecs import compress
from fusion_core.images.types import Image
from fusion_core.rig import Rig
from fusion_core.sources.source import Source

_MOST_CARDS = 60
_MOST_BARS = 240
_THUMBNAIL_WIDTH = 320


class Report:
    def __init__(self, rig: Rig, source: Source) -> None:
        self._rig, self._source = rig, source
        self._step = max(1, -(-source.expected // _MOST_CARDS))
        self._cards: list[dict[str, Any]] = []
        self._timeline: list[tuple[str, int]] = []
        self._seconds: list[float] = []
        self._sensors: Counter[str] = Counter()
        self._degradations: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()

    @property
    def frames(self) -> int:
        return len(self._timeline)

    @property
    def problems(self) -> list[str]:
        return [*(f"{count} frames, {note}" for note, count in self._notes.items()), *self._source.problems]

    def add(self, record: dict[str, Any], frames: FrameSet, seconds: float | None = None) -> None:
        """A frame that an earlier run finished has no `seconds`."""
        labels = Counter(detection["label"] for detection in record["detections"])
        if self.frames % self._step == 0:
            thumbnails = {sensor: _thumbnail(frames.picture(sensor)) for sensor in frames.picture_names}
            self._cards.append({"name": frames.name, "labels": labels, "thumbnails": thumbnails})
            if len(self._cards) > _MOST_CARDS:
                self._cards, self._step = self._cards[::2], self._step * 2
        self._timeline.append((frames.name, labels.total()))
        self._seconds += [seconds] if seconds else []
        self._sensors[" + ".join(frames.frames)] += 1
        self._notes.update([record["note"]] if "note" in record else [])
        self._degradations.update([record["degradation"]["label"]] if "degradation" in record else [])
        self.labels += labels

    def write(self, path: Path) -> None:
        span = -(-self.frames // _MOST_BARS)
        page = Environment(loader=PackageLoader("fusion_core", "offline"), autoescape=True).get_template(
            "report.html.j2"
        )
        html = page.render(
            title=self._source.path.resolve().name,
            frames=self.frames,
            milliseconds=1e3 * np.median(self._seconds or [0]),
            labels=self.labels.most_common(),
            sensors=self._sensors.most_common(),
            degradations=self._degradations.most_common(),
            models=self._rig.models,
            problems=self.problems,
            bars=[max(self._timeline[i : i + span], key=lambda entry: entry[1]) for i in range(0, self.frames, span)],
            cards=self._cards,
        )
        write_atomically(path, html.encode(errors="replace"))


def _thumbnail(picture: Image) -> str:
    height = max(1, min(round(picture.shape[0] * _THUMBNAIL_WIDTH / picture.shape[1]), 4 * _THUMBNAIL_WIDTH))
    small = cv2.resize(picture, (_THUMBNAIL_WIDTH, height), interpolation=cv2.INTER_AREA)
    return base64.b64encode(compress(small, ".jpg")).decode()

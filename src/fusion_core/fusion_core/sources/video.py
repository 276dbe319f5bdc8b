"""One video for each sensor, taken to start at the same moment."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.types import check_size
from fusion_core.rig_settings import RigSettings
from fusion_core.sources.listing import find_subfolder, index_files, lens_files, visible_entries
from fusion_core.sources.records import Record, image_records
from fusion_core.sources.source import Source

_SUFFIXES = frozenset({".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm", ".mts"})
_LOSSLESS = (b"FFV1", b"HFYU", b"FFVH", b"MPNG", b"Y800", b"GREY", bytes(4))


def find_videos(folder: Path, sensors: Iterable[str]) -> dict[str, Path]:
    """SENSOR.mp4 or the like, DJI's, or the one video in a subfolder that holds no images."""
    videos = {}
    for sensor in sensors:
        named = [path for path in visible_entries(folder) if path.stem.casefold() == sensor]
        found = [path for path in named + lens_files(folder, sensor) if path.suffix.lower() in _SUFFIXES]
        if (subfolder := find_subfolder(folder, sensor)) and not index_files(subfolder):
            found += index_files(subfolder, _SUFFIXES).values()
        if len(found) > 1:
            raise FusionError(f"there are several {sensor} videos: {', '.join(map(str, found))}; keep one")
        if found:
            videos[sensor] = found[0]
    return videos


class VideoSource(Source):
    def __init__(self, path: Path, settings: RigSettings, videos: dict[str, Path]) -> None:
        super().__init__(path, settings)
        self._videos = videos
        self.expected = min(int(_open(video).get(cv2.CAP_PROP_FRAME_COUNT)) for video in videos.values())
        for sensor in settings.sensors.keys() - videos.keys():
            self.report(f"{path} has no {sensor} video")
        self._report_unused(())

    def __iter__(self) -> Iterator[FrameSet]:
        return self._paired(self._arrivals(), lambda frame: frame)

    def records(self) -> Iterator[Record]:
        return image_records(FrameSet({sensor: frame}) for sensor, _, _, frame in self._arrivals())

    def _arrivals(self) -> Iterator[tuple[str, int, int, Frame]]:
        return heapq.merge(
            *(_read(*video, self.report) for video in self._videos.items()), key=lambda arrival: arrival[1]
        )


def _open(path: Path) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()))
    if not capture.isOpened():
        raise FusionError(f"{path} cannot be opened as a video")
    check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    return capture


def _read(sensor: str, path: Path, report: Callable[[str], None]) -> Iterator[tuple[str, int, int, Frame]]:
    capture, count = _open(path), 0
    is_lossy = int(capture.get(cv2.CAP_PROP_FOURCC)).to_bytes(4, "little", signed=True).upper() not in _LOSSLESS
    while (result := capture.read())[0]:
        stamp_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
        yield sensor, stamp_ns, stamp_ns, Frame(result[1], stamp_ns, sensor, lossy=is_lossy)
        count += 1
    if count < 0.98 * (claimed := int(capture.get(cv2.CAP_PROP_FRAME_COUNT))) - 1:  # some containers only estimate it
        report(f"{path} is truncated or damaged: {count} of its {claimed} frames can be read")

"""A folder with one subfolder of images for each sensor."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.rig_settings import RigSettings
from fusion_core.sources.listing import group_images
from fusion_core.sources.source import Source


class FolderSource(Source):
    def __init__(self, path: Path, settings: RigSettings, sequence: bool, rate_hz: float) -> None:
        """Files of one name are one moment. They are unrelated stills unless `sequence`, `rate_hz` apart."""
        super().__init__(path, settings)
        self._groups, self.is_sequence, self._rate_hz = group_images(path, settings.sensors), sequence, rate_hz
        if not self._groups:
            names = " or ".join(settings.sensors)
            raise FusionError(f"{path} is not a bag, and has no subfolder of images or video called {names}")
        self.expected = len(self._groups)
        recorded = {sensor for files in self._groups.values() for sensor in files}
        for sensor in sorted(set(settings.sensor_names) - recorded):
            self.report(f"{path} has no {sensor} images")
        for files in self._groups.values():
            for sensor in sorted(recorded - files.keys()):
                self.report(f"{next(iter(files.values())).relative_to(path)} has no {sensor} file of the same name")
        self._report_unused({file for files in self._groups.values() for file in files.values()})

    def __iter__(self) -> Iterator[FrameSet]:
        for number, (name, files) in enumerate(self._groups.items()):
            if frames := self._readable(files, Frame.from_file):
                stamp_ns = round(1e9 + number * 1e9 / self._rate_hz)
                frames = {s: replace(frame, stamp_ns=stamp_ns, frame_id=s) for s, frame in frames.items()}
                yield FrameSet(frames, name, 0 if self.is_sequence else number)

"""Telling what kind of recording a path holds."""

from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.rig_settings import RigSettings
from fusion_core.sources.bag import BagSource
from fusion_core.sources.folder import FolderSource
from fusion_core.sources.source import Source
from fusion_core.sources.video import VideoSource, find_videos


def open_source(path: Path, settings: RigSettings, sequence: bool = False, rate_hz: float = 30.0) -> Source:
    """A bag, or a folder with one subfolder or video for each sensor. The last two arguments are for images."""
    if not path.exists():
        raise FusionError(f"{path} does not exist")
    if path.is_file() and path.suffix not in (".bag", ".mcap", ".db3"):
        raise FusionError(f"{path} is not a bag; give the folder that holds a subfolder or a video for each sensor")
    if path.is_file() or (path / "metadata.yaml").exists():
        return BagSource(path, settings)
    if videos := find_videos(path, settings.sensors):
        return VideoSource(path, settings, videos)
    return FolderSource(path, settings, sequence, rate_hz)

"""Telling what kind of recording a path holds."""

from contextlib import suppress
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.rig_settings import RigSettings
from fusion_core.sensors import FORMS
from fusion_core.sources.bag import BagSource
from fusion_core.sources.bag_files import storage_files
from fusion_core.sources.folder import FolderSource
from fusion_core.sources.source import Source
from fusion_core.sources.video import VideoSource, find_videos

_ONE_EXPOSURE_S = 0.01


def open_any_form(path: Path, settings: RigSettings, sequence: bool = False, rate_hz: float = 30.0) -> Source:
    """As `open_source`, but a recording in another of the family's forms is taken too. See the source's `settings`."""
    try:
        return open_source(path, settings, sequence, rate_hz)
    except FusionError:
        for form in FORMS[settings.family]:
            if not set(form) & set(settings.sensors):
                with suppress(FusionError):
                    skew_s = min(settings.synchronizer.max_skew_s, _ONE_EXPOSURE_S)
                    other = settings.changed({"sensors": dict.fromkeys(form), "synchronizer.max_skew_s": skew_s})
                    return open_source(path, other, sequence, rate_hz)
        raise


def open_source(path: Path, settings: RigSettings, sequence: bool = False, rate_hz: float = 30.0) -> Source:
    """A bag, or a folder with one subfolder or video for each sensor. The last two arguments are for images."""
    if not path.exists():
        raise FusionError(f"{path} does not exist")
    if storage_files(path) or (path / "metadata.yaml").exists():
        return BagSource(path, settings)
    if path.is_file():
        raise FusionError(f"{path} is not a bag; give the folder that holds a subfolder or a video for each sensor")
    if videos := find_videos(path, settings.sensors):
        return VideoSource(path, settings, videos)
    return FolderSource(path, settings, sequence, rate_hz)

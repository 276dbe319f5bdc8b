"""Which files of a folder belong together."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from natsort import natsorted

from fusion_core.errors import FusionError
from fusion_core.images.codecs import IMAGE_SUFFIXES

_DJI_LENS = re.compile(r"^(dji_.*\d)_[twv]$")


def visible_entries(folder: Path) -> list[Path]:
    """The folder's entries in natural order, less hidden ones such as macOS's `._` files."""
    return natsorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=lambda p: p.name)


def find_subfolder(folder: Path, name: str) -> Path | None:
    """The subfolder called `name`, in any letter case."""
    return next((path for path in visible_entries(folder) if path.is_dir() and path.name.casefold() == name), None)


def pairing_key(stem: str) -> str:
    """Equal for files that show one moment: letter case, leading zeros and DJI's lens letter are ignored."""
    key = _DJI_LENS.sub(r"\1", unicodedata.normalize("NFC", stem).casefold())
    return re.sub(r"(?<![\d.])0+(?=\d)", "", key)


def index_files(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in visible_entries(folder):
        if path.suffix.lower() in suffixes and path.is_file():
            twin = found.setdefault(pairing_key(path.stem), path)
            if twin != path:
                raise FusionError(f"{twin} and {path.name} name the same frame; remove or rename one")
    return found


def group_images(folder: Path, sensors: Iterable[str]) -> list[dict[str, Path]]:
    """For each frame name, in natural order, the file of each sensor that has it."""
    if not folder.is_dir():
        raise FusionError(f"{folder} is not a folder")
    groups: dict[str, dict[str, Path]] = {}
    for sensor in sensors:
        subfolder = find_subfolder(folder, sensor)
        for key, path in index_files(subfolder).items() if subfolder else ():
            groups.setdefault(key, {})[sensor] = path
    return [groups[key] for key in natsorted(groups)]

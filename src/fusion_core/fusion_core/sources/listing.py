"""Which files of a folder belong together."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from natsort import natsorted

from fusion_core.errors import FusionError
from fusion_core.images.codecs import IMAGE_SUFFIXES
from fusion_core.sensors import ANGLES

_DJI_LENS = re.compile(r"^(dji_.*\d)_([twv])$")
_DJI_TIMED = re.compile(r"dji_(\d{14})_(\d+)")
_DJI_SENSORS = {"t": "thermal", "w": "visible", "v": "visible"}
_DJI_MOST_LAG_S = 2
_LAST_NUMBER = re.compile(r"(.*\D|)(\d+)\D*")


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
    return _index(visible_entries(folder), suffixes)


def _index(paths: Iterable[Path], suffixes: Collection[str] = IMAGE_SUFFIXES) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if path.suffix.lower() in suffixes and path.is_file():
            twin = found.setdefault(pairing_key(path.stem), path)
            if twin != path:
                raise FusionError(f"{twin} and {path.name} name the same frame; remove or rename one")
    return found


def lens_files(folder: Path, sensor: str) -> list[Path]:
    """DJI's, whose names say which lens took them."""
    return [path for path in visible_entries(folder) if dji_sensor(path) == sensor]


def dji_sensor(path: Path) -> str | None:
    lens = _DJI_LENS.match(path.stem.casefold())
    return _DJI_SENSORS[lens[2]] if lens else None


def _angle_scenes(folder: Path) -> dict[str, dict[str, Path]]:
    """Here and one folder down: files whose names differ only by an angle, as do lake_0.png and lake_45.png."""
    scenes = {}
    for place in (folder, *filter(Path.is_dir, visible_entries(folder))):
        by_name: dict[str, dict[int, Path]] = defaultdict(dict)
        for path in index_files(place).values():
            if parts := _LAST_NUMBER.fullmatch(path.stem):
                by_name[parts[1]][int(parts[2])] = path
        for name, files in by_name.items():
            if len(files) >= 3 and files.keys() <= set(ANGLES.values()):
                own = [place.resolve().name] * (place != folder or len(by_name) == 1)
                title = "_".join(own + [name.strip("_- ")] * (len(by_name) > 1))
                scenes[title] = {sensor: files[angle] for sensor, angle in ANGLES.items() if angle in files}
    return scenes


def _sensor_files(folder: Path, sensor: str) -> dict[str, Path]:
    """From the sensor's subfolder. Without one, loose files are mosaics, or DJI's."""
    subfolder = find_subfolder(folder, sensor)
    if sensor in ANGLES and not subfolder and find_subfolder(folder, "135") and not _angle_scenes(folder):
        subfolder = find_subfolder(folder, str(ANGLES[sensor]))
    if subfolder:
        return index_files(subfolder)
    if sensor == "mosaic":
        return {} if _angle_scenes(folder) else index_files(folder)
    return _index(lens_files(folder, sensor))


def _join_dji_shots(groups: dict[str, dict[str, Path]]) -> None:
    """The lenses of one shot share its number, but the times in their names can be a second apart."""
    alone: dict[str, tuple[datetime, str]] = {}
    for key in natsorted(groups):
        if len(groups[key]) == 1 and (parts := _DJI_TIMED.fullmatch(key)):
            with suppress(ValueError):
                time = datetime.strptime(parts[1], "%Y%m%d%H%M%S")
                earlier, other = alone.pop(parts[2], (datetime.min, key))
                if (time - earlier).total_seconds() <= _DJI_MOST_LAG_S and groups[other].keys() != groups[key].keys():
                    groups[other] |= groups.pop(key)
                else:
                    alone[parts[2]] = time, key


def group_images(folder: Path, sensors: Iterable[str]) -> dict[str, dict[str, Path]]:
    """For each frame name, in natural order, the file of each sensor that has it."""
    if not folder.is_dir():
        raise FusionError(f"{folder} is not a folder")
    groups: dict[str, dict[str, Path]] = {}
    for sensor in (wanted := list(sensors)):
        for key, path in _sensor_files(folder, sensor).items():
            groups.setdefault(key, {})[sensor] = path
    if not groups and wanted == list(ANGLES):
        return _angle_scenes(folder)
    _join_dji_shots(groups)
    ordered = ({s: groups[key][s] for s in wanted if s in groups[key]} for key in natsorted(groups))
    return {next(iter(files.values())).stem: files for files in ordered}

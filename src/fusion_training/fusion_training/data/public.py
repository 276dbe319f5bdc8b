"""The public sets that the shipped models learnt from, fetched from their authors' repositories and laid out."""

import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pooch
from defusedxml import ElementTree

from fusion_core.errors import FusionError
from fusion_core.files import write_atomically
from fusion_training.data.classes import write_classes

GITHUB = "https://github.com"
_CLASSES = ("person", "bicycle", "car")
_HIT_UAV_VAL_FLIGHTS = (
    *("0_70_50", "0_70_90", "0_80_80", "0_100_60", "0_110_60", "0_120_70", "1_60_70", "1_80_50", "1_80_90"),
    *("1_90_60", "1_100_30", "1_100_50", "1_100_60", "1_110_90", "1_120_40", "1_120_80", "1_130_40", "1_130_70"),
)


@dataclass(frozen=True)
class Part:
    """Files of one repository that go into one subfolder of each split."""

    repository: str
    revision: str
    pattern: str
    """Matches a path below the repository's root."""
    folder: str
    convert: Callable[[bytes], bytes] = bytes
    split: str = ""
    """Where the repository's own layout decides it."""


@dataclass(frozen=True)
class PublicSet:
    terms: str
    parts: tuple[Part, ...]
    split_of: Callable[[str], str | None]
    """From a frame's name; None leaves the frame out."""


def _msrs_split(name: str) -> str:
    """Every sixth block of forty frames is held out. Neighbouring frames show the same scene."""
    return "val" if int(name[:5]) // 40 % 6 == 1 else "train"


def _keep_our_classes(voc: bytes) -> bytes:
    root = ElementTree.fromstring(voc)
    for item in root.findall("object"):
        if item.findtext("name", "").lower() not in _CLASSES:
            root.remove(item)
    return bytes(ElementTree.tostring(root))


def _vehicles_as_cars(yolo: bytes) -> bytes:
    """Classes 0 to 3 are car, truck, bus and minibus."""
    return b"".join(b"2" + line[1:] + b"\n" for line in yolo.splitlines() if re.match(rb"[0-3] ", line))


_MSRS = "Linfeng-Tang/MSRS", "2052589d3a714d0285c8792e24d2db290d84b6ea"
_MSRS_BOXES = "Lele-3/MSRS-detection-label", "cb6ffc0a3ee64f979d79a6a0ebf666761decb16a"
_HIT_UAV = "suojiashun/HIT-UAV-Infrared-Thermal-Dataset", "1b691f864e528b9e43a1ae65e6814afc80bad1ed"
_AERIAL_CARS = "jekhor/aerial-cars-dataset", "HEAD"
_ROADSCENE = "hanna-xu/RoadScene", "HEAD"
_BSDS = "BIDS/BSDS500", "a04b7c6c3a9f0ace74bf205c72a43d32e1c72722"
_FREE_AERIAL = r"(DJI|MOS|Munich)[^/]*"  # its other frames are from a video with no free licence

SETS: Mapping[str, PublicSet] = {
    "msrs": PublicSet(
        "MSRS, Tang et al. 2022, with boxes by Lele-3; no terms stated",
        (
            Part(*_MSRS, r"(train|test)/vi/\d{5}[DN]\.png", "visible"),
            Part(*_MSRS, r"(train|test)/ir/\d{5}[DN]\.png", "thermal"),
            Part(*_MSRS_BOXES, r"fusion/(train|test)/\d{5}[DN]\.txt", "labels"),
        ),
        _msrs_split,
    ),
    "msrs_thermal_only": PublicSet(
        "as msrs",
        (
            Part(*_MSRS, r"train/ir/\d{5}[DN]\.png", "thermal"),
            Part(*_MSRS_BOXES, r"fusion/train/\d{5}[DN]\.txt", "labels"),
        ),
        lambda name: "train" if _msrs_split(name) == "train" else None,
    ),
    "hit_uav": PublicSet(
        "HIT-UAV, Suo et al. 2023; CC BY 4.0",
        (
            Part(*_HIT_UAV, r"normal_xml/JPEGImages/[^/]+\.jpg", "thermal"),
            Part(*_HIT_UAV, r"normal_xml/Annotations/[^/]+\.xml", "labels", _keep_our_classes),
        ),
        lambda name: "val" if name.rsplit("_", 2)[0] in _HIT_UAV_VAL_FLIGHTS else "train",
    ),
    "aerial_cars": PublicSet(
        "Y. Kharuzhy and the Minsk OSM community, CC BY-SA; KIT AIS, CC BY",
        (
            Part(*_AERIAL_CARS, _FREE_AERIAL + r"\.(jpg|png)", "visible"),
            Part(*_AERIAL_CARS, _FREE_AERIAL + r"\.txt", "labels", _vehicles_as_cars),
        ),
        lambda _: "train",
    ),
    "roadscene": PublicSet(
        "RoadScene, Xu et al. 2020, from FLIR ADAS; no terms stated",
        (
            Part(*_ROADSCENE, r"crop_LR_visible/[^/]+\.jpg", "visible"),
            Part(*_ROADSCENE, r"cropinfrared/[^/]+\.jpg", "thermal"),
        ),
        lambda _: "val",
    ),
    "bsds500": PublicSet(
        "BSDS500, Arbeláez et al. 2011; non-commercial research and education",
        (
            Part(*_BSDS, r"BSDS500/data/images/(train|test)/\d+\.jpg", "visible"),
            Part(*_BSDS, r"BSDS500/data/images/val/\d+\.jpg", "visible", split="val"),
        ),
        lambda _: "train",
    ),
}


def download_set(name: str, root: Path, server: str = GITHUB) -> int:
    """Makes ROOT/NAME, whole or not at all, and returns its number of files. Archives stay in ROOT/.archives."""
    public, count = SETS[name], 0
    root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=root) as scratch:
        partial = Path(scratch) / name
        for part in public.parts:
            with _open_archive(part, root / ".archives", server) as archive:
                members = [m for m in archive.namelist() if re.fullmatch(part.pattern, m.partition("/")[2])]
                if not members:
                    raise FusionError(f"{part.repository} has no file like {part.pattern}; its layout has changed")
                for member in map(PurePosixPath, members):
                    if split := part.split or public.split_of(member.stem):
                        write_atomically(
                            partial / split / part.folder / member.name, part.convert(archive.read(str(member)))
                        )
                        count += 1
        write_classes(partial, _CLASSES)
        partial.rename(root / name)
    return count


def _open_archive(part: Part, cache: Path, server: str) -> zipfile.ZipFile:
    url = f"{server.rstrip('/')}/{part.repository}/archive/{part.revision}.zip"
    path = cache / f"{part.repository.replace('/', '_')}_{part.revision}.zip"
    pooch.get_logger().setLevel("WARNING")
    try:
        return zipfile.ZipFile(pooch.retrieve(url, None, path.name, cache))
    except (OSError, zipfile.BadZipFile) as error:
        path.unlink(missing_ok=True)
        raise FusionError(f"cannot download {url}: {error}") from None

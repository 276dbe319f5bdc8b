"""Scoring models and folders of results beside the baselines, and a sheet to look at."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import luminance, to_picture
from fusion_core.images.sheet import contact_sheet
from fusion_core.images.types import Image
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_core.sensors import family_of
from fusion_core.sources.listing import index_files, pairing_key
from fusion_core.stages.fusion import FusionStage
from fusion_training.data.layout import Example
from fusion_training.fusion import metrics
from fusion_training.fusion.baselines import BASELINES

Method = Callable[[str, Image, Image], Image]
"""From a pair's name and pictures to the fused picture."""
_CELL = (400, 300)


def open_method(name: str, sensors: Sequence[str] = ("visible", "thermal")) -> Method:
    """A shipped model's name, an ONNX file, or a folder of fused images named as their sources."""
    if Path(name).is_dir():
        files = index_files(Path(name))

        def read(pair: str, *_: Image) -> Image:
            if pairing_key(pair) not in files:
                raise FusionError(f"{name} has no image called {pair}")
            return to_picture(read_image(files[pairing_key(pair)]), "visible")

        return read
    stage = FusionStage(Model(find_model("fusion", name, family_of(sensors)[0]), "fusion"), sensors)
    return lambda _, *pair: stage(FrameSet(dict(zip(sensors, map(Frame, pair), strict=True))))


def compare(
    pairs: Iterable[Example], methods: Mapping[str, Method], shown: Iterable[str], sequence: bool
) -> tuple[dict[str, dict[str, float]], Image]:
    """Mean scores by method, and a sheet of the pairs named in `shown`. A `sequence` is also scored for flicker."""
    scores: dict[str, list[dict[str, float]]] = defaultdict(list)
    previous: dict[str, Image] = {}
    rows, shown = [], set(shown)
    for pair in pairs:
        (first, visible), (second, thermal) = pair.pictures().items()
        if visible.shape[:2] != thermal.shape:
            raise FusionError(f"{pair.name}: the sensors differ in size; align them with `fusion-train extract`")
        fused = {f"{first} unchanged": visible} | {name: fuse(visible, thermal) for name, fuse in BASELINES.items()}
        fused |= {name: method(pair.name, visible, thermal) for name, method in methods.items()}
        for name, picture in fused.items():
            greys = luminance(picture), luminance(visible), thermal
            row = metrics.score(*greys)
            row["brightening"] = float(greys[0].mean() - max(greys[1].mean(), greys[2].mean()))
            if sequence:
                stack = np.stack(greys)
                if name in previous and previous[name].shape == stack.shape:
                    row["flicker"] = metrics.flicker(previous[name], stack)
                previous[name] = stack
            scores[name].append(row)
        if pair.name in shown:
            rows.append([(p, n[-48:]) for n, p in {f"{pair.name} {second}": thermal, **fused}.items()])
    means = {
        name: {key: float(np.mean([row[key] for row in table if key in row])) for key in table[-1]}
        for name, table in scores.items()
    }
    return means, contact_sheet(rows, _CELL)

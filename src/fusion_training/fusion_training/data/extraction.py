"""From a recording to aligned 8-bit pairs that can be labelled."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.codecs import write_image
from fusion_core.offline.sampling import align_ahead
from fusion_core.preparation import Preparer
from fusion_core.sources.source import Source


def extract(source: Source, split: Path, every: int, prefix: str) -> Iterator[bool]:
    """Writes every Nth frame set as the models would see it, yielding for each whether it was written.

    A pair is cut to the part that both sensors see, so that one set of boxes is true of both.
    """
    preparer = Preparer(source.settings)
    align_ahead(preparer, source)
    for number, recorded in enumerate(source):
        frames = preparer(recorded)
        if frames.note:
            raise FusionError(f"the pairs cannot be aligned: {frames.note}")
        if number % every == 0:
            region = frames.warp.covered if frames.warp else np.s_[:, :]
            paths = {sensor: split / sensor / f"{prefix}{frames.name}.png" for sensor in frames.frames}
            for path in filter(Path.exists, paths.values()):
                raise FusionError(f"{path} exists already; give this recording another --prefix")
            for sensor, path in paths.items():
                write_image(path, frames.picture(sensor)[region])
        yield number % every == 0

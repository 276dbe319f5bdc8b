"""From a recording to aligned 8-bit pairs that can be labelled."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.codecs import write_image
from fusion_core.offline.sampling import align_ahead
from fusion_core.preparation import make_preparer
from fusion_core.sources.source import Source


def extract(source: Source, split: Path, every: int, prefix: str) -> Iterator[bool]:
    """Writes every Nth frame set as the models would see it, yielding for each whether it was written.

    Both sensors are on the main camera's pixels, so one set of boxes serves both. Outside its own field of view a
    sensor is its mean level, which is how the detector is told that it is absent.
    """
    preparer = make_preparer(source.settings)
    align_ahead(preparer, source)
    for number, recorded in enumerate(source):
        frames = preparer(recorded)
        if frames.note:
            raise FusionError(f"the pairs cannot be aligned: {frames.note}")
        if number % every == 0:
            paths = {sensor: split / sensor / f"{prefix}{frames.name}.png" for sensor in frames.picture_names}
            for path in filter(Path.exists, paths.values()):
                raise FusionError(f"{path} exists already; give this recording another --prefix")
            for sensor, path in paths.items():
                picture = frames.picture(sensor)
                if frames.warp and sensor != frames.main_sensor:
                    coverage = frames.warp.coverage
                    blank = np.full_like(picture, round(np.average(picture, weights=coverage)))
                    picture = cv2.blendLinear(picture, blank, coverage, 1 - coverage)
                write_image(path, picture)
        yield number % every == 0

"""A few pairs from a recording, for alignment."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from fusion_core.alignment.estimate import Pair, estimate
from fusion_core.alignment.file import Alignment
from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.preparation import Preparer, ThermalPreparer
from fusion_core.sources.source import Source

_AHEAD_PAIRS, _AHEAD_FRAMES = 16, 120


def sample_pairs(source: Source, count: int, frame_sets: Iterable[FrameSet] | None = None) -> list[Pair]:
    """At most `count`, spread evenly over the recording or over `frame_sets` of it."""
    if source.settings.family != "uav":
        raise FusionError("only a visible and a thermal camera can be aligned")
    preparer = ThermalPreparer(source.settings.changed({"alignment.file": ""}))
    kept: list[FrameSet] = []
    step = 1
    for number, frames in enumerate(f for f in frame_sets or source if len(f.frames) == 2):
        if number % step == 0:
            kept.append(frames)
        if len(kept) > count:
            kept, step = kept[::2], step * 2
    if not kept:
        raise FusionError(f"{source.path} has no visible and thermal frames that pair up")
    return [(windowed["visible"], windowed["thermal"]) for windowed in map(preparer.windowed, kept)]


def align_ahead(preparer: Preparer, source: Source) -> Alignment | None:
    """Gives `preparer` an estimate from the first frames, if the sensors differ in size and it has no alignment.

    A recording can be read ahead, so its first frame need not wait. On failure the preparer keeps trying, as
    a live one does, and each frame says why it ran on one sensor.
    """
    if not isinstance(preparer, ThermalPreparer):
        return None
    first = next((frames for frames in islice(source, _AHEAD_FRAMES) if len(frames.frames) == 2), None)
    if preparer.alignment or first is None or len({frame.size for frame in first.frames.values()}) == 1:
        return None
    with suppress(FusionError):
        preparer.alignment, _ = estimate(sample_pairs(source, _AHEAD_PAIRS, islice(source, _AHEAD_FRAMES)))
    return preparer.alignment

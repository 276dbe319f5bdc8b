"""Every frame of a recording through a rig: pictures, results.jsonl and the report."""

import json
import shutil
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from fusion_core.errors import FusionError
from fusion_core.images.codecs import write_image
from fusion_core.offline.report import Report
from fusion_core.offline.sampling import align_ahead
from fusion_core.rig import Result, Rig
from fusion_core.settings import save_settings
from fusion_core.sources.source import Source

RESULTS = "results.jsonl"
ESTIMATED_ALIGNMENT = "estimated_alignment.yaml"
_OUTPUTS = ("fused", "annotated", RESULTS, "report.html")
_WRITES_IN_FLIGHT = 4


def run(
    rig: Rig, source: Source, out: Path, overwrite: bool = False, on_frame: Callable[[], None] = lambda: None
) -> Report:
    """A line is added to results.jsonl only once its pictures are written."""
    _claim(out, source.path, overwrite)
    if estimated := align_ahead(rig.preparer, source):
        save_settings(estimated, out / ESTIMATED_ALIGNMENT)
        source.report(f"the sensors differ in size, so their alignment was estimated: see {ESTIMATED_ALIGNMENT}")
    report, names = Report(rig, source), Counter[str]()
    pending: deque[tuple[Future[None], Result]] = deque()
    with (out / RESULTS).open("w", encoding="utf-8", buffering=1) as lines, ThreadPoolExecutor(1) as writer:

        def finish_writes(leave: int) -> None:
            while len(pending) > leave:
                written, result = pending.popleft()
                written.result()
                lines.write(json.dumps(result.record()) + "\n")
                on_frame()

        for frames in source:
            names[frames.name] += 1
            if names[frames.name] > 1:  # a looped bag repeats its stamps
                frames.name += f"_{names[frames.name]}"
            began_s = time.perf_counter()
            result = rig.process(frames)
            report.add(result, time.perf_counter() - began_s)
            pending.append((writer.submit(_write_pictures, result, out), result))
            finish_writes(_WRITES_IN_FLIGHT)
        finish_writes(0)
    if not names:
        (out / RESULTS).unlink()
        raise FusionError(f"no frame of {source.path} could be used: {'; '.join(list(source.problems)[:3])}")
    report.write(out / "report.html")
    return report


def _claim(out: Path, recording: Path, overwrite: bool) -> None:
    earlier = [out / name for name in _OUTPUTS if (out / name).exists()]
    if earlier and not overwrite:
        raise FusionError(f"{out} already holds {earlier[0].name}; choose another folder, or pass --overwrite")
    for path in earlier:
        if recording.resolve().is_relative_to(path.resolve()):
            raise FusionError(f"overwriting {path} would delete the input; choose another folder")
    for path in earlier:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    out.mkdir(parents=True, exist_ok=True)


def _write_pictures(result: Result, out: Path) -> None:
    write_image(out / "fused" / f"{result.frames.name}.png", result.fused)
    write_image(out / "annotated" / f"{result.frames.name}.jpg", result.annotated())

"""Every frame of a recording through a rig: pictures, results.jsonl and the report."""

import io
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.errors import FusionError
from fusion_core.files import digest, write_atomically
from fusion_core.images.codecs import write_image
from fusion_core.offline.report import Report
from fusion_core.offline.results import ESTIMATED_ALIGNMENT, RunFolder
from fusion_core.offline.sampling import align_ahead
from fusion_core.polarization.frames import PolarizedFrames
from fusion_core.rig import Result, Rig
from fusion_core.settings import save_settings
from fusion_core.sources.source import Source

_WRITERS, _WRITES_IN_FLIGHT = 2, 4
_SUSPECT_EVERY = 100


def run(
    source: Source,
    out: Path,
    overwrite: bool = False,
    resume: bool = False,
    stokes: bool = False,
    on_frame: Callable[[Rig], None] = lambda _: None,
) -> Report:
    """Runs the source's rig. A line is added to results.jsonl only once its pictures are written."""
    settings, folder = source.settings, RunFolder(out)
    if stokes and settings.family != "polarization":
        raise FusionError("--stokes is for the polarization rig")
    rig = Rig(settings)
    deciding = settings.model_dump(mode="json", exclude={"threads", "device"})
    origin = {"input": str(source.path.resolve()), "sequence": source.is_sequence, "stokes": stokes, "rig": deciding}
    files = [model.path for model in rig.models]
    files += [Path(settings.alignment.file).expanduser()] if settings.alignment.file else []
    origin["files"] = [digest(file) for file in files]
    folder.claim(source.path, origin, overwrite, resume)
    done = {record["name"]: record for record in folder.finished()}
    if done:
        found = (
            one for record in done.values() for box in record["detections"] for one in (box, box.get("partner", {}))
        )
        rig = Rig(settings, first_track=1 + max((one.get("track", 0) for one in found), default=0))
    if estimated := align_ahead(rig.preparer, source):
        save_settings(estimated, out / ESTIMATED_ALIGNMENT)
        source.report(f"the sensors differ in size, so their alignment was estimated: see {ESTIMATED_ALIGNMENT}")
    report, names = Report(rig, source), Counter[str]()
    pending: deque[tuple[Future[None], dict[str, Any]]] = deque()

    def finish_writes(leave: int) -> None:
        while len(pending) > leave:
            written, record = pending.popleft()
            written.result()
            folder.append(record)

    with ThreadPoolExecutor(_WRITERS) as writers:
        for number, recorded in enumerate(source):
            names[recorded.name] += 1
            if names[recorded.name] > 1:  # a looped bag repeats its stamps
                recorded.name += f"_{names[recorded.name]}"
            began_s = time.perf_counter()
            try:
                frames = rig.preparer(recorded)
            except FusionError as error:
                source.report(f"{recorded.name} left out: {error}")
                continue
            if recorded.name in done:
                report.add(done.pop(recorded.name), frames)
            else:
                result = rig.stages.result(frames)
                report.add(record := result.record(), frames, time.perf_counter() - began_s)
                pending.append((writers.submit(_write_files, result, out, stokes), record))
                finish_writes(_WRITES_IN_FLIGHT)
            if number % _SUSPECT_EVERY == 0 and (suspicion := rig.preparer.suspicion(recorded)):
                source.report(suspicion)
            on_frame(rig)
        finish_writes(0)
    if not report.frames:
        raise FusionError(f"no frame of {source.path} could be used: {'; '.join(list(source.problems)[:3])}")
    report.write(out / "report.html")
    return report


def _write_files(result: Result, out: Path, stokes: bool) -> None:
    frames = result.frames
    write_image(out / "fused" / f"{frames.name}.png", result.fused)
    write_image(out / "annotated" / f"{frames.name}.jpg", result.annotated())
    if stokes and isinstance(frames, PolarizedFrames):
        arrays: dict[str, Any] = {name: frames.values(name) for name in frames.quantities}
        np.savez(content := io.BytesIO(), **arrays)
        write_atomically(out / "stokes" / f"{frames.name}.npz", content.getvalue())

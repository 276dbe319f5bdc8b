"""fusion run"""

from pathlib import Path
from typing import Annotated

import cv2
from typer import Argument, Option

from fusion_core.cli.common import Assignments, Recording, output, progress, rig_from_options, warn
from fusion_core.offline import run as offline
from fusion_core.rig import Rig
from fusion_core.sources.opening import open_any_form


def run(
    rig: Annotated[str, Argument(help="`uav`, `underwater`, `polarization`, or a rig file.")],
    recording: Recording,
    out: Annotated[Path, Option(help="The folder for pictures, results.jsonl and report.html.")],
    model: Annotated[str | None, Option(help="`fast` or `paper`, for the whole rig.")] = None,
    fusion_model: Annotated[str | None, Option(help="A name or an ONNX file.")] = None,
    detector_model: Annotated[str | None, Option(help="A name or an ONNX file, ours or Ultralytics'.")] = None,
    degradation_model: Annotated[str | None, Option(help="A name or an ONNX file.")] = None,
    device: Annotated[str | None, Option(help="auto, cpu, cuda, tensorrt or openvino.")] = None,
    threads: Annotated[int | None, Option(help="Threads for each model.")] = None,
    min_score: Annotated[float | None, Option(help="Leave out detections below this score.")] = None,
    alignment: Annotated[str | None, Option(metavar="FILE", help="From `fusion align`.")] = None,
    sequence: Annotated[
        bool, Option("--sequence", help="The images are consecutive frames: track across them.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier run's results.")] = False,
    resume: Annotated[bool, Option("--resume", help="Finish an earlier run that was stopped.")] = False,
    stokes: Annotated[bool, Option("--stokes", help="Also write S0, DoLP and AoLP as numbers.")] = False,
    assignments: Assignments = None,
) -> None:
    """Run a rig on every frame of a recording."""
    options = {
        "model": model,
        "fusion.model": fusion_model,
        "detector.model": detector_model,
        "degradation.model": degradation_model,
        "device": device,
        "threads": threads,
        "detector.min_score": min_score,
        "alignment.file": alignment,
    }
    settings = rig_from_options(rig, assignments, options)
    cv2.setNumThreads(settings.threads)
    source = open_any_form(recording, settings, sequence)
    with progress() as bar:
        task = bar.add_task("Starting", total=source.expected)

        def advance(built: Rig) -> None:
            bar.update(task, advance=1, description=f"Running on {built.stages['detector'].model.device}")

        report = offline.run(source, out, overwrite, resume, stokes, advance)
        bar.update(task, total=report.frames)
    warn(report.problems)
    found = ", ".join(f"{count} {label}" for label, count in report.labels.most_common()) or "nothing"
    output.print(f"{report.frames} frames; found {found}. Open {out / 'report.html'}")

"""fusion bench"""

import json
import re
from typing import Annotated

from rich.table import Table
from typer import Option

from fusion_core.benchmark import benchmark
from fusion_core.cli.common import AsJson, Assignments, RigOption, output, rig_from_options
from fusion_core.errors import FusionError
from fusion_core.images.types import check_size


def bench(
    as_json: AsJson = False,
    size: Annotated[str, Option(help="WIDTHxHEIGHT of our frames. YOLO26n always gets 640x480.")] = "640x480",
    model: Annotated[str | None, Option(help="`fast` or `paper`.")] = None,
    device: str = "cpu",
    threads: int = 1,
    rig: RigOption = "uav",
    assignments: Assignments = None,
) -> None:
    """Time every stage and the whole rig, beside stock YOLO26n where Ultralytics is installed."""
    if not (sides := re.fullmatch(r"(\d+)x(\d+)", size)):
        raise FusionError(f"--size must read like 640x480, not '{size}'")
    width, height = int(sides[1]), int(sides[2])
    check_size(width, height)
    settings = rig_from_options(rig, assignments, {"model": model, "device": device, "threads": threads})
    result = benchmark(settings, (width, height))
    if as_json:
        output.print(json.dumps(result))
        return
    shares = result.get("share_of_yolo26n", {})
    table = Table("", "ms", "of YOLO26n", title=f"{size}, {result['device']}, {threads} thread(s)")
    for name, milliseconds in result["ms"].items():
        table.add_row(name, f"{milliseconds:.2f}", f"{shares[name]:.3f}" if shares else "no Ultralytics")
    output.print(table)
    if speedup := result.get("uav_speedup_over_yolo26n"):
        output.print(f"The whole UAV rig runs {speedup:.2f} times as fast as YOLO26n's network alone.")

"""fusion bench"""

import json
from typing import Annotated

from rich.table import Table
from typer import Option

from fusion_core.benchmark.rigs import benchmark
from fusion_core.cli.common import AsJson, Assignments, output, parse_size, rig_from_options
from fusion_core.sensors import FORMS


def bench(
    as_json: AsJson = False,
    rig: Annotated[str | None, Option(help="One rig alone. With --size or --model, that is `uav`.")] = None,
    size: Annotated[str | None, Option(help="WIDTHxHEIGHT of the main camera. YOLO26n always gets 640x480.")] = None,
    model: Annotated[str | None, Option(help="`fast` or `paper`.")] = None,
    device: str = "cpu",
    threads: int = 1,
    assignments: Assignments = None,
) -> None:
    """Time every stage and rig, beside stock YOLO26n and polanalyser where they are installed."""
    names = [rig or "uav"] if rig or size or model or assignments else list(FORMS)
    options = {"model": model, "device": device, "threads": threads}
    result = benchmark([rig_from_options(name, assignments, options) for name in names], parse_size(size))
    if as_json:
        output.print(json.dumps(result))
        return
    shares = result.get("share_of_yolo26n", {})
    sizes = ", ".join(f"{family} at {width}x{height}" for family, (width, height) in result["sizes"].items())
    table = Table("", "ms", "of YOLO26n", title=f"{sizes}; {result['device']}, {threads} thread(s)")
    for name in shares or result["ms"]:
        table.add_row(name, f"{result['ms'][name]:.2f}", f"{shares[name]:.3f}" if shares else "no Ultralytics")
    output.print(table)
    if speedup := result.get("uav_speedup_over_yolo26n"):
        output.print(f"The whole UAV rig runs {speedup:.2f} times as fast as YOLO26n's network alone.")

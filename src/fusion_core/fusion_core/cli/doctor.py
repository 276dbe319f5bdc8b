"""fusion doctor"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from fusion_core.cli.common import Assignments, RigOption, messages, output, rig_from_options
from fusion_core.errors import FusionError
from fusion_core.health.examination import Findings, examine_bag
from fusion_core.sources.bag import BagSource
from fusion_core.sources.opening import open_any_form


def doctor(
    bag: Annotated[Path, Argument(help="A ROS 1 or ROS 2 bag. For a live graph, run `python -m fusion_nodes.doctor`.")],
    rig: RigOption = "uav",
    assignments: Assignments = None,
) -> None:
    """Name what would keep a rig from running well on a bag's sensors, and the cure. Exits with 1 if anything."""
    source = open_any_form(bag, rig_from_options(rig, assignments))
    if not isinstance(source, BagSource):
        raise FusionError(f"{bag} is not a bag; `fusion run` reports what is wrong with folders and videos")
    with messages.status("Reading"):
        findings = examine_bag(source)
    raise Exit(print_findings(findings))


def print_findings(findings: Findings) -> int:
    """Returns the exit code."""
    for part, status in findings.latest.items():
        if status.values:
            output.print(f"{part}: {', '.join(f'{key} {value}' for key, value in status.values.items())}")
    for part, message in findings.faults:
        output.print(f"fault: {part}: {message}", style="red")
    if not findings.faults:
        output.print("No faults found")
    return int(bool(findings.faults))

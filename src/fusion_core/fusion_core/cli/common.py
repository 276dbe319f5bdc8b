"""What the verbs of `fusion` and `fusion-train` share."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
import yaml
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from fusion_core.errors import FusionError
from fusion_core.images.types import Size, check_size
from fusion_core.rig_settings import RigSettings, load_rig

_MOST_PROBLEMS_SHOWN = 20

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Recording = Annotated[
    Path, typer.Argument(metavar="INPUT", help="A bag, or a folder with a subfolder or video for each sensor.")
]
RigOption = Annotated[str, typer.Option(help="A shipped rig's name or a rig file.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a dotted key of the YAML file. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def make_app(help_text: str, verbs: Iterable[Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(help=help_text, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for verb in verbs:
        app.command()(verb)
    return app


def run_app(app: Callable[[], object]) -> None:
    """Faults of the user's or the disk's end with one line, not a traceback."""
    try:
        app()
    except (FusionError, OSError) as error:
        fail(error)


def fail(error: object) -> NoReturn:
    messages.print(f"error: {error}", style="red")
    sys.exit(1)


def parse_assignments(assignments: Sequence[str] | None) -> dict[str, Any]:
    values = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise FusionError(f"--set needs KEY=VALUE, not '{assignment}'")
        try:
            values[key.strip()] = yaml.safe_load(text) if text else ""
        except yaml.YAMLError:
            raise FusionError(f"--set {key}: '{text}' is not a YAML value") from None
    return values


def parse_size(text: str | None) -> Size | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d{1,9})x(\d{1,9})", text)):
        raise FusionError(f"--size must read like 640x480, not '{text}'")
    check_size(*(size := (int(sides[1]), int(sides[2]))))
    return size


def rig_from_options(rig: str, assignments: Sequence[str] | None, options: dict[str, Any] | None = None) -> RigSettings:
    """`options` holds dotted keys; those that are None were not given."""
    given = {key: value for key, value in (options or {}).items() if value is not None}
    return load_rig(rig).changed(parse_assignments(assignments) | given, "the command line")


def refuse_existing(path: Path, overwrite: bool = False) -> None:
    if not overwrite and path.exists() and (path.is_file() or any(path.iterdir())):
        raise FusionError(f"{path} exists already; choose another name or remove it")


def progress() -> Progress:
    return Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=messages)


def warn(problems: Sequence[str]) -> None:
    for problem in problems[:_MOST_PROBLEMS_SHOWN]:
        messages.print(f"warning: {problem}", style="yellow")
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        messages.print(f"... and {len(problems) - _MOST_PROBLEMS_SHOWN} more", style="yellow")

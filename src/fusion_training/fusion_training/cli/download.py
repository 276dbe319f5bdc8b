"""fusion-train download"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import messages, output
from fusion_core.errors import FusionError
from fusion_core.settings import suggest
from fusion_training.data.public import GITHUB, SETS, download_set


def download(
    out: Annotated[Path, Option(envvar="FUSION_DATA", help="The data's root; each set gets a subfolder.")],
    names: Annotated[list[str] | None, Argument(help=f"Any of {', '.join(SETS)}; all by default.")] = None,
    server: Annotated[str, Option(help="A mirror that serves the repositories' archives.")] = GITHUB,
) -> None:
    """Download the public sets and lay them out. Each keeps its authors' terms."""
    for name in names or ():
        if name not in SETS:
            raise FusionError(f"there is no public set '{name}'; {suggest(name, SETS)}")
    for name in names or SETS:
        if (out / name).exists():
            output.print(f"{out / name} is there already")
            continue
        with messages.status(f"Downloading {name}"):
            count = download_set(name, out, server)
        output.print(f"{out / name}: {count} files. Credit and terms: {SETS[name].terms}")

"""fusion triage"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, progress, refuse_existing, rig_from_options
from fusion_core.errors import FusionError
from fusion_core.files import digest
from fusion_core.images.codecs import write_image
from fusion_core.sources.walk import images_below
from fusion_core.triage import outputs
from fusion_core.triage.table import Table


def triage(
    folder: Annotated[Path, Argument(help="Searched to any depth. Nothing in it is moved or changed.")],
    out: Annotated[Path, Option(help="The CSV. An unfinished one is resumed. The contact sheet goes beside it.")],
    link: Annotated[Path | None, Option(help="Link each image into a subfolder of this for its class.")] = None,
    model: Annotated[str, Option(help="`fast`, `paper` or an ONNX file.")] = "fast",
    device: str = "auto",
    jobs: Annotated[int | None, Option(min=1, max=4096, help="Workers; one for each core by default.")] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Ray cluster whose machines see the same paths, or `auto`.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Start again, replacing the CSV.")] = False,
) -> None:
    """Give each image of an archive its degradation class."""
    from fusion_core.triage.workers import classify, open_classifier

    root, sheet = folder.resolve(), out.resolve().with_name(f"{out.stem}_sheet.jpg")
    if not root.is_dir():
        raise FusionError(f"{folder} is not a folder")
    if out.suffix.lower() != ".csv":
        raise FusionError(f"--out must end in .csv, not '{out.name}'")
    refuse_existing(sheet, out.exists() or out.with_name(f".{out.name}.origin").exists())
    if link:
        outputs.check_link_folder(link)
    chosen = rig_from_options("uav", None, {"device": device}).device
    model = str(Path(model).resolve()) if Path(model).is_file() else model
    opened = open_classifier(model, chosen).model
    labels = opened.metadata.labels
    if not (total := sum(1 for _ in images_below(root, {sheet}))):
        raise FusionError(f"there are no images below {folder}")
    table = Table(out, root, labels)
    done = table.begin(digest(opened.path), overwrite)
    waiting: Iterator[Path] = (path for path in images_below(root, {sheet}) if str(path) not in done)
    with progress() as bar:
        line = bar.add_task(f"Sifting on {opened.device}", total=total, completed=len(done))
        for rows in classify(waiting, model, chosen, jobs or -1, ray):
            table.append(rows)
            bar.advance(line, len(rows))
    counts, picture = outputs.summarize(table.rows(), labels)
    write_image(sheet, picture)
    if link:
        outputs.link(table.rows(), root, link, labels)
    output.print(f"{', '.join(f'{count} {label}' for label, count in counts.most_common())}. See {out} and {sheet}")

"""fusion-train label"""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, progress, refuse_existing
from fusion_core.errors import FusionError
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import to_picture
from fusion_core.labels import write_labels
from fusion_core.sources.listing import index_files
from fusion_training.data.classes import write_classes
from fusion_training.data.layout import locate


def label(
    folders: Annotated[list[Path], Argument(help="Folders of colour pictures.")],
    out: Annotated[Path, Option(help="The split to make, such as mydata/train.")],
    min_score: Annotated[float, Option(min=0, max=1)] = 0.8,
) -> None:
    """Box people, bicycles and cars with DETR, from the model hub. The labels are a model's, so look them over."""
    from fusion_training.detection.teacher import CLASSES, Teacher

    refuse_existing(out)
    paths = [(number, path) for number, folder in enumerate(folders) for path in index_files(locate(folder)).values()]
    if not paths:
        raise FusionError(f"there are no images in {', '.join(map(str, folders))}")
    teacher, count = Teacher(min_score), 0
    (out / "visible").mkdir(parents=True)
    write_classes(out, CLASSES)
    with progress() as bar:
        for number, path in bar.track(paths, description="Labelling"):
            rows = teacher(to_picture(read_image(path), "visible"))
            name = f"{number}_{path.stem}" if len(folders) > 1 else path.stem
            shutil.copyfile(path, out / "visible" / f"{name}{path.suffix}")
            write_labels(out, name, rows)
            count += len(rows)
    output.print(f"Wrote {len(paths)} pictures with {count} model-labelled boxes to {out}")

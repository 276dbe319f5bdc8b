"""fusion-train convert"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import output, refuse_existing
from fusion_core.errors import FusionError
from fusion_core.files import replacing
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig


def convert(
    weights: Annotated[Path, Argument(exists=True, dir_okay=False, help="An Ultralytics detector's .pt file.")],
    out: Annotated[Path, Option(help="The ONNX file to write.")],
    side: Annotated[int, Option(min=32, max=4096, help="The long side that frames are scaled to.")] = 640,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier file.")] = False,
) -> None:
    """Convert an Ultralytics detector for `detector_model`. A .pt file can run code: convert only one you trust."""
    from ultralytics import YOLO

    refuse_existing(out, overwrite)
    with TemporaryDirectory() as folder:  # Ultralytics writes beside its input, over whatever is there
        try:
            exported = YOLO(shutil.copy(weights, Path(folder) / "model.pt")).export(
                format="onnx", imgsz=side, dynamic=True, simplify=False
            )
        except Exception as error:
            raise FusionError(f"Ultralytics could not export {weights}: {error}") from None
        labels = (
            Rig(load_rig("uav").changed({"detector.model": str(exported)})).stages["detector"].model.metadata.labels
        )
        with replacing(out) as partial:
            shutil.copyfile(exported, partial)
    output.print(f"Wrote {out}, with {len(labels)} classes. Use it with detector_model:={out}")

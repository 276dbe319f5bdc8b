"""fusion-train score-illumination"""

import re
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from fusion_core.cli.common import AsJson
from fusion_core.errors import FusionError
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_training.cli.tables import print_scores
from fusion_training.data.layout import TIMES_OF_DAY, list_examples, locate

_TILE = 32
_DAY_LEVEL = 0.2
"""The trivial rule: a mean level above this is day."""


def score_illumination(
    split: Annotated[Path, Argument(help="A split whose names say day or night, such as msrs/val.")],
    model: Annotated[str, Option(help="`paper`, or an exported illumination network.")] = "paper",
    as_json: AsJson = False,
) -> None:
    """Day and night accuracy of MLFFusion's illumination network, on whole frames and on tiles."""
    network = Model(find_model("illumination", model), "illumination")
    frames, tiles = [], []
    for example in list_examples(locate(split), ["visible"]):
        for index, time in enumerate(network.metadata.labels):
            if re.fullmatch(TIMES_OF_DAY[time], example.name):
                planes = example.pictures()["visible"][..., ::-1].transpose(2, 0, 1) / np.float32(255)
                frames.append((planes, index))
                rows, columns = (range(0, side - _TILE + 1, _TILE) for side in planes.shape[1:])
                tiles += [(planes[:, y : y + _TILE, x : x + _TILE], index) for y in rows for x in columns]
    if not frames:
        raise FusionError(f"no name in {split} says day or night, as 00001D and 00004N do")
    scores = {
        name: {
            "count": len(items),
            "network": float(
                np.mean([network(np.ascontiguousarray(planes)).argmax() == truth for planes, truth in items])
            ),
            "mean level": float(np.mean([(planes.mean() <= _DAY_LEVEL) == truth for planes, truth in items])),
        }
        for name, items in (("frames", frames), ("tiles", tiles))
    }
    print_scores(f"Accuracy on {split}", scores, as_json)

"""fusion-train compare-sonar"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fusion_core.cli.common import AsJson
from fusion_core.models.catalogue import find_model
from fusion_core.models.model import Model
from fusion_training.cli.tables import print_scores
from fusion_training.data.layout import list_labelled, locate

Other = Annotated[str | None, Option(help="A model to compare with.")]


def compare_sonar(
    split: Annotated[Path, Argument(help="Labelled clear optical pictures; their sonar is synthesized.")],
    fusion: Annotated[str, Option(help="The CE-Fusion model.")] = "paper",
    early: Other = None,
    optical: Other = None,
    sonar: Other = None,
    as_json: AsJson = False,
) -> None:
    """Score detectors on synthetic sonar and optical pairs. Both single-sensor models together give late fusion."""
    from fusion_training.underwater.comparison import Method, compare, late_fusion, open_detector

    named = {"CE-Fusion": fusion, "early": early, "optical alone": optical, "sonar alone": sonar}
    stages = {title: open_detector(name) for title, name in named.items() if name}
    methods: dict[str, Method] = dict(stages)
    if optical and sonar:
        methods["late"] = lambda frames: late_fusion(stages["optical alone"](frames), stages["sonar alone"](frames))
    labels = stages["CE-Fusion"].model.metadata.labels
    examples, style = list_labelled(locate(split), ["optical"], labels), Model(find_model("style", "paper"), "style")
    print_scores(
        f"{len(examples)} frames of {split}, with synthetic sonar", compare(examples, labels, methods, style), as_json
    )

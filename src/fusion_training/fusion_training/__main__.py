"""The `fusion-train` command."""

from fusion_core.cli.common import make_app, run_app
from fusion_training.cli.average import average
from fusion_training.cli.check import check
from fusion_training.cli.convert import convert
from fusion_training.cli.download import download
from fusion_training.cli.evaluate import evaluate
from fusion_training.cli.export import export
from fusion_training.cli.extract import extract
from fusion_training.cli.score import score
from fusion_training.cli.score_alignment import score_alignment
from fusion_training.cli.score_illumination import score_illumination
from fusion_training.cli.train import train

app = make_app(
    "Data, training, evaluation and export for the rigs' models.",
    [download, extract, check, train, evaluate, score, score_alignment, score_illumination, export, average, convert],
)


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()

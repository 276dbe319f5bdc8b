"""The `fusion-train` command."""

from fusion_core.cli.common import make_app, run_app
from fusion_training.cli.average import average
from fusion_training.cli.check import check
from fusion_training.cli.compare_sonar import compare_sonar
from fusion_training.cli.compose import compose
from fusion_training.cli.convert import convert
from fusion_training.cli.degrade import degrade
from fusion_training.cli.download import download
from fusion_training.cli.evaluate import evaluate
from fusion_training.cli.export import export
from fusion_training.cli.extract import extract
from fusion_training.cli.label import label
from fusion_training.cli.quantize import quantize
from fusion_training.cli.score import score
from fusion_training.cli.score_alignment import score_alignment
from fusion_training.cli.score_degradation import score_degradation
from fusion_training.cli.score_illumination import score_illumination
from fusion_training.cli.simulate_polarization import simulate_polarization
from fusion_training.cli.synthesize_sonar import synthesize_sonar
from fusion_training.cli.train import train

app = make_app(
    "Data, training, evaluation and export for the rigs' models.",
    [
        *(download, extract, label, check, compose, degrade, simulate_polarization, synthesize_sonar),
        *(train, export, quantize, average, convert),
        *(evaluate, score, score_alignment, score_degradation, score_illumination, compare_sonar),
    ],
)


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()

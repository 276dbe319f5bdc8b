"""A run's losses as a table and a picture."""

import csv
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from fusion_core.files import replacing


def draw_curves(history: Sequence[dict[str, float]], folder: Path) -> None:
    if not history:
        return
    with replacing(folder / "curves.csv") as partial, partial.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(history[0]))
        writer.writeheader()
        writer.writerows(history)
    names = [name for name in history[0] if name != "step"]
    figure = Figure((3.2 * len(names), 3), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        axes.plot([entry["step"] for entry in history], [entry[name] for entry in history])
        axes.set(title=name, xlabel="step")
    with replacing(folder / "curves.png") as partial:
        figure.savefig(partial, format="png")

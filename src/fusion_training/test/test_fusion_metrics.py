import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from fusion_core.__main__ import main as fusion
from fusion_core.images.codecs import read_image
from fusion_core.images.levels import luminance
from fusion_training.__main__ import main
from fusion_training.fusion import metrics, quality_losses
from fusion_training.fusion.fast_network import enlarge


def test_values_by_hand():
    stripes = np.tile(np.array([0, 0, 10, 10], np.uint8), (8, 2))
    assert metrics.entropy(stripes) == pytest.approx(1)
    assert metrics.mutual_information(stripes, stripes) == pytest.approx(np.log(2))
    assert metrics.mutual_information(stripes, stripes.T) == pytest.approx(0, abs=1e-12)
    assert metrics.spatial_frequency(stripes) == pytest.approx(np.sqrt(300 / 7))
    assert metrics.average_gradient(np.tile(np.arange(0, 24, 3), (8, 1))) == pytest.approx(3 / np.sqrt(2))


def test_flicker_is_change_that_the_sources_do_not_explain():
    still = np.full((3, 32, 32), 100, np.uint8)
    changes = {(5, 0, 0): 5, (5, 2, 1): 2, (5, 5, 5): 0}
    for change, expected in changes.items():
        assert metrics.flicker(still, still + np.array(change, np.uint8)[:, None, None]) == pytest.approx(expected)


def test_the_losses_follow_the_metrics(shot):
    visible, thermal = luminance(shot.visible), shot.thermal
    fused = np.maximum(visible, thermal)
    tensors = [torch.from_numpy(np.stack(images) / np.float32(255))[None] for images in ([fused], [visible, thermal])]
    scores = metrics.score(fused, visible, thermal)
    assert quality_losses.edge_transfer(*tensors).item() == pytest.approx(scores["Qabf"], abs=0.04)
    assert quality_losses.information_fidelity(*tensors).item() == pytest.approx(scores["VIF"], abs=0.02)
    assert quality_losses.difference_correlation(*tensors).item() == pytest.approx(scores["SCD"], abs=0.02)


def test_enlarging_by_matrices_is_bilinear():
    cells = torch.rand(2, 3, 5, 7)
    expected = torch.nn.functional.interpolate(cells, scale_factor=4, mode="bilinear")
    torch.testing.assert_close(enlarge(cells), expected)


def test_a_model_and_its_folder_of_results_score_alike_beside_the_baselines(command, street, tmp_path):
    command(fusion, "run", "uav", street, "--out", tmp_path)
    _, printed, _ = command(main, "score", street, "fast", tmp_path / "fused", "--json", "--sheet", tmp_path / "s.png")
    scores = json.loads(printed)
    assert list(scores)[:4] == ["visible unchanged", "pixel average", "pixel maximum", "Laplacian pyramid"]
    assert scores["fast"] == scores[str(tmp_path / "fused")]
    assert set(metrics.METRICS) <= set(scores["fast"])
    assert read_image(tmp_path / "s.png").shape[1] == 7 * 402 + 1


def test_against_the_reference_scorer(data):
    reference = data.parent / "tools/score_fusion.py"
    if not reference.exists():
        pytest.skip("the reference scorer is not beside the data")
    clip = data / "video/val/0111_1716"
    other = data / "video/val/0115_1834/visible"
    expected = json.loads(
        subprocess.check_output([sys.executable, reference, clip / "visible", other, clip / "thermal"])
    )
    rows = [
        metrics.score(
            *(luminance(read_image(folder / path.name)) for folder in (clip / "thermal", clip / "visible", other))
        )
        for path in other.iterdir()
    ]
    for name in set(metrics.METRICS) - {"SSIM"}:  # which it does not have
        assert np.mean([row[name] for row in rows]) == pytest.approx(expected[name], abs=6e-4), name


def test_against_vifbs_published_values(data):
    """VIFB averages over colour channels, counts one row and column less for AG, and lays RGB abreast for SF."""
    with (data / "vifb/published.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 9
    for row in rows:
        names = f"fused/{row['scene']}_{row['method']}", f"visible/{row['scene']}", f"thermal/{row['scene']}"
        channels = list(zip(*(cv2.split(cv2.imread(str(data / f"vifb/{name}.jpg"))) for name in names), strict=True))
        ours = {
            key: np.mean([metrics.score(*images)[key] for images in channels]) for key in ("EN", "AG", "Qabf", "MI")
        }
        height, width = channels[0][0].shape
        ours["AG"] *= height * width / ((height - 1) * (width - 1))
        ours["SF"] = metrics.spatial_frequency(np.hstack([fused for fused, _, _ in channels[::-1]]))
        columns = {"EN": "Entropy", "AG": "Avg_gradient", "SF": "Spatial_frequency", "Qabf": "Qabf", "MI": "Mutinf"}
        for key, column in columns.items():
            assert ours[key] == pytest.approx(float(row[column]), rel=2e-3), (names[0], key)

import json
import shutil

import numpy as np
import pytest
import torch

from fusion_core.images.codecs import write_image
from fusion_core.simulation.recording import write_street
from fusion_training import runs
from fusion_training.__main__ import main
from fusion_training.data.layout import list_examples
from fusion_training.detection.yolov5 import CoordinateAttention, Yolov5
from fusion_training.fusion import metrics
from fusion_training.fusion.pairs import list_pairs
from fusion_training.fusion.structure_losses import multi_window_scores, similarities
from fusion_training.polarization.dense_fusion import DenseFusion


def test_window_ssim_by_hand():
    pair, fused = torch.rand(1, 2, 3, 3, dtype=torch.float32), torch.rand(1, 1, 3, 3)
    x, y = pair[0, 1].ravel().numpy(), fused.ravel().numpy()
    level = (2 * x.mean() * y.mean() + 1e-4) / (x.mean() ** 2 + y.mean() ** 2 + 1e-4)
    expected = level * (2 * np.cov(x, y, bias=True)[0, 1] + 9e-4) / (x.var() + y.var() + 9e-4)
    assert similarities(fused, pair, 3)[0][0, 1].item() == pytest.approx(expected, abs=1e-4)


def test_both_losses_follow_the_source_that_has_the_contrast():
    textured, flat = torch.rand(1, 1, 24, 24), torch.full((1, 1, 24, 24), 0.5)
    for pair in (torch.cat([textured, flat], 1), torch.cat([flat, textured], 1)):
        assert [score.item() for score in multi_window_scores(textured, pair)] == pytest.approx([1, 1], abs=1e-3)
        assert max(multi_window_scores(flat, pair)) < 0.05


def test_the_ssim_metric(shot):
    assert metrics.structural_similarity(shot.thermal, shot.thermal) == pytest.approx(1)
    assert metrics.structural_similarity(np.full((20, 20), 100), np.full((20, 20), 50)) == pytest.approx(0.8, abs=1e-3)


def test_the_dense_network_joins_128_channels_and_sharpens_by_the_laplacian():
    sharp, plain, pair = DenseFusion(True).eval(), DenseFusion(False).eval(), torch.rand(1, 2, 9, 9)
    plain.load_state_dict(sharp.state_dict())
    assert 2 * plain.encode(pair[:, :1]).shape[1] == plain.decoder[0][0].in_channels == 128
    f = plain(pair)[0, 0]
    torch.testing.assert_close(sharp(pair)[0, 0, 4, 4], 5 * f[4, 4] - f[3, 4] - f[5, 4] - f[4, 3] - f[4, 5])


def test_coordinate_attention_is_a_row_gate_times_a_column_gate():
    maps = torch.rand(1, 16, 5, 7) + 1
    gates = CoordinateAttention(16).eval()(maps) / maps
    assert ((gates > 0) & (gates < 1)).all()
    assert torch.linalg.matrix_rank(gates, atol=1e-5).max() == 1


def test_half_scale_is_yolov5s():
    assert sum(p.numel() for p in Yolov5(3, 80, 0.5, attention=False).parameters()) == pytest.approx(9.15e6, rel=0.01)


def test_held_out_scenes_are_not_trained_on(data):
    recipe = runs.load_task("polarization_fusion_paper").recipe
    names = {pair.name for pair in list_pairs(recipe)}
    assert (len(names), names & set(recipe.sources[0].held_out)) == (11, set())


def test_one_command_trains_on_labelled_mosaics(command, tmp_path):
    write_street(tmp_path / "data/train", 3, polarized=True)
    short = ("--set=schedule.steps=3", "--set=schedule.batch=2", "--set=schedule.rate=0.00001")
    code, _, error = command(
        main, "train", "polarization_finetune", "--data", tmp_path / "data", "--out", tmp_path / "run", *short
    )
    assert code == 0, error
    scores = command(main, "evaluate", tmp_path / "data/train", "--model", tmp_path / "run/model.onnx", "--json")[1]
    assert json.loads(scores)["both"]["mAP50"] > 0.1


def test_simulated_mosaics_keep_their_labels(command, street, tmp_path):
    for folder, name in (("visible", "00000.jpg"), ("labels", "00000.txt")):
        (tmp_path / "in/train" / folder).mkdir(parents=True)
        shutil.copy(street / folder / name, tmp_path / "in/train" / folder)
    assert command(main, "simulate-polarization", tmp_path / "in", "--out", tmp_path / "out", "--fuse", "fast")[0] == 0
    assert sorted(path.parent.name for path in tmp_path.glob("out/train/*/00000.*")) == ["fused", "labels", "mosaic"]


def test_a_sets_rig_file_describes_its_mosaics(command, tmp_path):
    write_image(tmp_path / "train/mosaic/x.png", np.full((64, 64), 511, np.uint16))
    (tmp_path / "rig.yaml").write_text("sensors: {mosaic: {}}\npolarization: {white_level: 1023}")
    assert list_examples(tmp_path / "train", ["s0"])[0].pictures()["s0"].max() == 127
    assert "no faults" in command(main, "check", tmp_path)[1]

import cv2
import numpy as np
import pytest
import torch
from torch.nn import functional

from fusion_core.images.levels import luminance
from fusion_core.models.model import Model
from fusion_core.stages.degradation import LABELS
from fusion_training import runs
from fusion_training.__main__ import main
from fusion_training.degradation.dense_network import Attention, DenseClassifier, DenseModule
from fusion_training.degradation.scoring import Outcomes
from fusion_training.degradation.synthesis import EFFECTS


@pytest.fixture(scope="module")
def scene(shot):
    return cv2.convertScaleAbs(shot.visible, None, 2.2, 20)


@pytest.mark.parametrize("label", LABELS[1:])
def test_each_effect_is_seeded_and_grows_with_its_strength(scene, label):
    def change(strength, seed):
        return cv2.absdiff(EFFECTS[label](np.random.default_rng(seed), scene, strength), scene).mean()

    assert change(0.5, 1) == change(0.5, 1) != change(0.5, 2)
    assert 0 < np.mean([change(0, seed) for seed in range(4)]) < np.mean([change(1, seed) for seed in range(4)])


def test_haze_flattens_darkness_dims_and_blur_softens(scene):
    made = {label: luminance(effect(np.random.default_rng(3), scene, 0.8)) for label, effect in EFFECTS.items()}
    assert np.percentile(made["haze"], 1) > np.percentile(made["clear"], 1) + 20
    assert made["low_light"][-100:].mean() < 0.5 * made["clear"][-100:].mean()  # a sky may stay bright
    assert (
        np.abs(cv2.Laplacian(cv2.pyrDown(made["blur"]), 5)).mean()
        < 0.6 * np.abs(cv2.Laplacian(cv2.pyrDown(made["clear"]), 5)).mean()
    )


def test_bottlenecks_five_and_six_take_two_transitions():
    module = DenseModule(8, 5)
    assert [bottleneck.grow[0][0].num_features for bottleneck in module.bottlenecks] == [3, 4, 4, 4, 8, 8]
    assert {bottleneck.grow[1][2].kernel_size for bottleneck in module.bottlenecks} == {(5, 5)}
    assert [maps.shape[-1] for maps in module(torch.rand(2, 3, 32, 32))] == [32, 16, 8, 4, 4, 4, 4]


def test_attention_equals_that_on_the_upsampled_concatenation():
    attention, maps = Attention(9), [torch.rand(2, 3, side, side) for side in (16, 8, 2)]
    whole = torch.cat([functional.interpolate(part, 16) for part in maps], 1)
    gated = whole * attention.channel(whole.mean((2, 3), keepdim=True)).sigmoid()
    torch.testing.assert_close(attention(maps), attention.spatial(attention.reduce(gated)))


@pytest.mark.parametrize("kernels", [[3], [5, 7], [3, 5, 7]])
def test_the_ablations(kernels):
    network = DenseClassifier(kernels, 4, 64, 4, 6)
    assert (len(network.dense), network(torch.rand(2, 3, 64, 64)).shape) == (len(kernels), (2, 6))


def test_the_published_recipe_keeps_its_best_validation_recall(command, street, tmp_path):
    assert command(main, "degrade", street, "--out", tmp_path / "data/train", "--side", 96)[0] == 0
    small = {"images": [2, 1], "input_side": 64, "kernels": [3], "schedule.steps": 6, "schedule.checkpoint_steps": 2}
    model = runs.train(runs.load_task("degradation_paper", small, tmp_path / "data"), tmp_path / "run")
    facts = Model(model, "degradation").metadata.training
    assert facts["best_step"] in (2, 4, 6)
    assert 0 <= facts["best_score"] <= 1


def test_rates_and_calibration_by_hand():
    truth, answers = np.repeat([0, 1, 3], [10, 10, 2]), np.repeat([0, 1, 0, 3], [8, 12, 1, 1])
    outcomes = Outcomes(truth, np.where(np.eye(6)[answers], 0.75, 0.05))
    assert "recall" not in outcomes.confusion()["raindrops"]
    assert outcomes.summary() == pytest.approx(
        {"images": 22, "right": 19, "recall": 0.9, "precision": (8 / 9 + 10 / 12) / 2}
    )
    assert outcomes.calibration()["calibration_error"] == pytest.approx(19 / 22 - 0.75)

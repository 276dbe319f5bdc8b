import os
import pickle
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from fusion_core.detections import Detections
from fusion_core.errors import FusionError
from fusion_core.models.catalogue import WEIGHTS, find_model
from fusion_core.models.model import Model
from fusion_training import runs
from fusion_training.__main__ import main
from fusion_training.checkpoint import FILE_NAME, Checkpoint
from fusion_training.detection.scoring import Outcome, score
from fusion_training.export import example_input, export
from fusion_training.weights import load_weights

TINY = {
    "schedule.steps": 40,
    "schedule.batch": 2,
    "schedule.checkpoint_steps": 2,
    "schedule.average": 0.9,
    "crop": [64, 64],
}


@pytest.fixture(scope="module")
def root(street, tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    shutil.copytree(street, root / "train")
    return root


def train_arguments(root, out, **overrides):
    settings = [part for key, value in (TINY | overrides).items() for part in ("--set", f"{key}={value}")]
    return ["-m", "fusion_training", "train", "fusion_fast", "--data", str(root), "--out", str(out), *settings]


@pytest.fixture(scope="module")
def reference(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    subprocess.run([sys.executable, *train_arguments(root, out)], check=True)
    return out


def test_a_run_learns_and_leaves_curves_and_a_model(reference, root):
    history = Checkpoint.load(reference / FILE_NAME).history
    totals = [sum(value for name, value in entry.items() if name != "step") for entry in history]
    assert np.mean(totals[-10:]) < np.mean(totals[:10])
    assert {"curves.csv", "curves.png", "model.onnx"} <= {path.name for path in reference.iterdir()}
    assert str(root).encode() not in (reference / "model.onnx").read_bytes()


def test_a_killed_run_resumes_to_the_same_weights(reference, root, tmp_path):
    command = [sys.executable, *train_arguments(root, tmp_path)]
    with subprocess.Popen(command) as first:
        while not (tmp_path / FILE_NAME).exists():
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
    assert 0 < Checkpoint.load(tmp_path / FILE_NAME).step < 40
    subprocess.run(command, check=True)
    resumed, whole = (Checkpoint.load(folder / FILE_NAME).tensors for folder in (tmp_path, reference))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_another_recipe_does_not_resume_or_overwrite_a_run(reference, root):
    with pytest.raises(FusionError, match="another seed"):
        runs.train(runs.load_task("fusion_fast", TINY | {"seed": 1}, root), reference)
    with pytest.raises(FusionError, match="has finished"):
        runs.train(runs.load_task("fusion_fast", TINY | {"schedule.workers": 0}, root), reference)


def test_two_processes_under_torchrun(root, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    arguments = train_arguments(root, tmp_path, **{"schedule.steps": 6})
    subprocess.run([sys.executable, *launcher, *arguments], check=True, env=environment)
    training = Model(tmp_path / "model.onnx", "fusion").metadata.training
    assert (training["steps"], training["hardware"][:7]) == (6, "2 x CPU")


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / FILE_NAME).write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(FusionError, match="not a checkpoint"):
        Checkpoint.load(tmp_path / FILE_NAME)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "path", sorted(set(WEIGHTS.glob("*.onnx")) - set(WEIGHTS.glob("*_int8.onnx"))), ids=lambda path: path.stem
)
def test_each_shipped_model_loads_back_into_torch(path):
    model = Model(path, path.stem.partition("_")[0])
    task = runs.make_task(model.metadata.training["recipe"], path)
    network = task.network(pretrained=False).eval()
    load_weights(network, path)
    planes = example_input(model.metadata, 96, 128)
    np.testing.assert_allclose(network(planes)[0].detach(), model(planes[0].numpy()), rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("recipe", sorted(path.stem for path in runs.RECIPES.glob("*.yaml")))
def test_each_shipped_recipe_is_valid(recipe):
    assert runs.load_task(recipe).metadata().sensors


def test_a_checkpoint_from_before_a_recipe_gained_keys_resumes(reference, root, tmp_path):
    checkpoint = Checkpoint.load(reference / FILE_NAME)
    del checkpoint.recipe["schedule"]["momentum"], checkpoint.recipe["sources"][0]["held_out"]
    checkpoint.step = 39
    checkpoint.save(tmp_path / FILE_NAME)
    assert runs.train(runs.load_task("fusion_fast", TINY, root), tmp_path).exists()


def test_known_classes_and_sensors_keep_their_weights_by_name():
    networks = []
    for overrides in ({}, {"labels": ["dog", "Car"], "sensors": ["thermal"]}):
        task = runs.load_task("finetune", overrides)
        networks.append(task.network(pretrained=False).eval())
        task.start_from(networks[-1], find_model("detector", "fast"))
    thermal = torch.rand(1, 1, 64, 64)
    shipped, changed = networks[0](torch.cat([torch.zeros(1, 3, 64, 64), thermal], 1)), networks[1](thermal)
    torch.testing.assert_close(changed[0, 4 + 1], shipped[0, 4 + 2])


def test_a_quantized_detector_agrees_with_its_source(command, root, tmp_path):
    assert command(main, "quantize", "fast", "--data", root, "--out", tmp_path / "small.onnx")[0] == 0
    planes = runs.load_task("finetune", data=root).samples()[0][0]
    small, whole = (
        Model(path, "detector")(planes)[4:] for path in (tmp_path / "small.onnx", find_model("detector", "fast"))
    )
    assert np.corrcoef(small.ravel(), whole.ravel())[0, 1] > 0.97


def test_average_precision_by_hand():
    truth = np.array([[0, 0, 0, 10, 10], [0, 50, 50, 60, 60]], float)
    boxes = np.array([[0, 0, 10, 10], [20, 20, 30, 30], [50, 50, 60, 57.2]])
    found = Detections(boxes, np.array([0.9, 0.8, 0.7]), np.zeros(3, int), ("A", "b"))
    scores = score([Outcome("x", truth, found)], ["a", "b"])
    both, first_only = (51 + 50 * 2 / 3) / 101, 51 / 101  # the last box passes five of the ten overlaps
    assert (scores["mAP50"], scores["mAP50-95"]) == pytest.approx((both, (both + first_only) / 2))
    assert scores["best_f1"]["f1"] == pytest.approx(0.8)
    assert score([Outcome("x", truth, Detections())], ["a"])["mAP50"] == 0


def test_averaging_takes_the_mean_of_each_weight(tmp_path):
    shipped = find_model("detector", "fast")
    task = runs.load_task("finetune")
    network = task.network(pretrained=False)
    before = load_weights(network, shipped)["blend.0.bn.bias"]
    network.blend[0].bn.bias.data += 0.2
    export(network, task.metadata(), tmp_path / "moved.onnx")
    runs.average_detectors([shipped, tmp_path / "moved.onnx"], tmp_path / "mean.onnx")
    torch.testing.assert_close(load_weights(network, tmp_path / "mean.onnx")["blend.0.bn.bias"], before + 0.1)

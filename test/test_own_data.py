"""The path of docs/training.md: bag, pairs, labels, fine-tuning on new classes, evaluation, export, a live rig."""

import json

import pytest

from fusion_core.__main__ import main as fusion
from fusion_core.simulation.recording import write_street
from fusion_training.__main__ import main as fusion_train


def test_from_a_bag_to_a_live_rig_with_new_classes(command, request, shot, tmp_path):
    def run(*arguments):
        code, printed, errors = command(*arguments)
        assert code == 0, errors
        return printed

    data = tmp_path / "data"
    for seed, split in enumerate(("train", "val")):
        write_street(tmp_path / split, 24, seed)
        run(fusion, "bag", tmp_path / split, "--out", tmp_path / f"{split}_bag")
        run(fusion_train, "extract", tmp_path / f"{split}_bag", "--out", data / split, "--every", 6)
        (data / split / "labels").mkdir()
        for number, picture in enumerate(sorted((data / split / "visible").iterdir())):
            boxes = (tmp_path / split / f"labels/{number * 6:05d}.txt").read_text().splitlines()
            (data / split / f"labels/{picture.stem}.txt").write_text(
                "\n".join(f"{int(b[0] == '2')}{b[1:]}" for b in boxes)
            )
    (data / "classes.txt").write_text("walker\nvehicle\n")

    assert "4 train, 4 val frames, no faults" in run(fusion_train, "check", data)
    short = ("schedule.steps=120", "schedule.batch=4", "schedule.rate=0.004", "schedule.warmup_steps=5")
    run(fusion_train, "train", "finetune", "--data", data, "--out", tmp_path / "run", *(f"--set={s}" for s in short))
    scores = json.loads(run(fusion_train, "evaluate", data / "val", "--model", tmp_path / "run/model.onnx", "--json"))
    assert list(scores["both"]["classes"]) == ["walker", "vehicle"]
    assert scores["both"]["mAP50"] > 0.7
    run(
        fusion_train,
        "export",
        tmp_path / "run",
        "--out",
        tmp_path / "mine.onnx",
        "--min-score",
        scores["both"]["best min_score"],
    )

    pytest.importorskip("fusion_msgs", reason="ROS 2 is not installed, so the last step was not run")
    graph = request.getfixturevalue("graph")
    graph.start_node(detector_model=tmp_path / "mine.onnx")
    graph.add_cameras()
    graph.connect()
    assert {d.label for d in graph.detect(visible=shot.visible, thermal=shot.thermal).detections} == {
        "walker",
        "vehicle",
    }

import numpy as np
import pytest
import torch

from fusion_core.detections import Detections
from fusion_core.images.codecs import read_image, write_image
from fusion_core.labels import write_labels
from fusion_core.simulation import harbour
from fusion_training import runs
from fusion_training.__main__ import main
from fusion_training.checkpoint import FILE_NAME, Checkpoint
from fusion_training.data.classes import read_classes
from fusion_training.data.layout import list_labelled
from fusion_training.export import export
from fusion_training.underwater.comparison import late_fusion
from fusion_training.underwater.synthesis import sonar_tones


@pytest.fixture
def pairs(command, tmp_path):
    write_image(tmp_path / "in/train/optical/a.png", next(harbour.dives(1)).optical)
    (tmp_path / "in/train/labels").mkdir()
    (tmp_path / "in/train/labels/a.txt").write_text("0 0.4 0.5 0.22 0.2")
    assert command(main, "synthesize-sonar", tmp_path / "in", "--out", tmp_path / "pairs")[0] == 0
    return tmp_path / "pairs"


def test_composed_scenes_put_boxed_objects_on_a_backdrop(command, tmp_path):
    frame = np.full((320, 640, 3), 90, np.uint8)
    frame[128:192, 288:352] = 250
    write_image(tmp_path / "fish/train/optical/a.png", frame)
    write_labels(tmp_path / "fish/train", "a", np.array([[0, 288, 128, 352, 192]]), (640, 320))
    write_image(tmp_path / "walls/train/visible/a.png", np.full((320, 640, 3), (40, 0, 0), np.uint8))
    changes = [f"sources.0.path={tmp_path}/fish", f"sources.1.path={tmp_path}/walls", "sources.1.weight=1e9"]
    options = [f"--set={change}" for change in (*changes, "augmentation={paste: 1}")]
    assert command(main, "compose", "fish_scenes", "--out", tmp_path / "set", "--frames", 5, *options)[0] == 0
    examples = list_labelled(tmp_path / "set/train", ["optical"], read_classes(tmp_path / "set"))
    assert len(examples) == 5
    for example in examples:
        picture, corners = example.pictures()["optical"], (example.boxes[:, 1:] * (640, 320, 640, 320)).astype(int)
        assert len(corners) > 0
        assert picture[..., 2].mean() < 45  # the backdrop has no red
        for left, top, right, bottom in corners:
            assert picture[top + 3 : bottom - 3, left + 3 : right - 3, 2].min() > 80


@pytest.mark.parametrize(
    ("recipe", "change", "message"),
    [
        ("fusion_fast", "seed=0", "not a detector's recipe"),
        ("fish_scenes", "sources.0.backdrop=true", "first source is labelled"),
        ("fish_scenes", "sensors=[sonar]", "one colour camera"),
    ],
)
def test_what_cannot_be_composed_is_refused(command, tmp_path, recipe, change, message):
    code, _, error = command(main, "compose", recipe, "--out", tmp_path / "set", "--set", change)
    assert (code > 0, message in " ".join(error.split()), (tmp_path / "set").exists()) == (True, True, False)


def test_tones_are_levelled_and_inverted():
    tones = sonar_tones(np.tile(np.arange(80, 180, dtype=np.uint8), (8, 1)))[0]
    assert (tones[0], tones[-1], (np.diff(tones.astype(int)) <= 0).all()) == (255, 0, True)


def test_synthetic_sonar_is_the_inverse_picture_with_speckle(pairs, tmp_path):
    sonar, optical = read_image(pairs / "train/sonar/a.png"), read_image(tmp_path / "in/train/optical/a.png")[..., 1]
    assert np.corrcoef(sonar.ravel(), optical.ravel())[0, 1] < -0.7
    assert np.diff(sonar[100:110].astype(int)).std() > 2 * np.diff(optical[100:110].astype(int)).std()


def test_the_warm_up_starts_from_both_single_models_and_trains_only_ce_fusion(pairs, tmp_path):
    singles = {}
    for sensor in ("optical", "sonar"):
        task = runs.load_task("underwater_single", {"sensors": [sensor]})
        export(network := task.network(pretrained=False), task.metadata(), tmp_path / f"{sensor}.onnx")
        singles[sensor] = dict(network.named_parameters())
    start = {"start_from": str(tmp_path / "optical.onnx"), "second_backbone_from": str(tmp_path / "sonar.onnx")}
    task = runs.load_task("underwater_paper", start | {"schedule.steps": 2, "schedule.batch": 2}, pairs)
    runs.train(task, tmp_path / "run")
    tensors = Checkpoint.load(tmp_path / "run" / FILE_NAME).tensors
    for name, weight in singles["optical"].items():
        torch.testing.assert_close(tensors["network"][name], weight)
        if name.startswith("backbones.0."):
            torch.testing.assert_close(tensors["network"][name.replace(".0.", ".1.", 1)], singles["sonar"][name])
    moved = {key.partition("/")[0] for key in tensors["optimizer"]}
    assert len(moved) == len(list(task.network(pretrained=False).fusion.parameters())) > 0


def test_late_fusion_averages_boxes_and_takes_the_sonars_class():
    def found(boxes, scores, index):
        return Detections(np.array(boxes, float), np.array(scores), np.full(len(scores), index), ("a", "b"))

    fused = late_fusion(found([[0, 0, 10, 10], [50, 0, 60, 9]], [0.8, 0.6], 0), found([[2, 0, 12, 10]], [0.4], 1))
    assert [(r["label"], r["score"], r["box"][0]) for r in fused.records()] == [("b", 0.6, 1), ("a", 0.3, 50)]

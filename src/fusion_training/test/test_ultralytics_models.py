"""Ultralytics' detectors as `detector_model`. Their weights are random, so Ultralytics' output is the truth."""

import cv2
import numpy as np
import pytest
import torch

from fusion_core.errors import FusionError
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_training.__main__ import main


def lively_model(config, path, shot):
    """An untrained network scores everything alike; real batch statistics make its output follow its input."""
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO(config)
    for name, layer in model.model.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data *= 0.2
        elif (
            isinstance(layer, torch.nn.Conv2d) and layer.out_channels == 80 and layer.bias is not None and "cv3" in name
        ):
            layer.bias.data.fill_(-3)
    pictures = [cv2.resize(picture, (320, 320)) for picture in (shot.visible, np.dstack([shot.thermal] * 3))]
    model.model.train()(torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 255)
    model.save(path)
    return YOLO(path)


def assert_same_best_box(model, onnx, shot, **options):
    rig = Rig(load_rig("uav").changed({"detector.model": str(onnx), "detector.min_score": 0.01}))
    result = rig(visible=cv2.resize(shot.visible, (320, 320)), thermal=cv2.resize(shot.thermal, (320, 320)))
    expected = model.predict(result.fused, imgsz=320, conf=0.01, verbose=False, **options)[0]
    best = result.record()["detections"][0]
    assert best["label"] == expected.names[int(expected.boxes.cls[0])]
    assert best["score"] == pytest.approx(float(expected.boxes.conf[0]), abs=2e-3)
    np.testing.assert_allclose(best["box"], expected.boxes.xyxy[0], atol=0.5)
    assert len(rig(thermal=shot.thermal[:300]).detections) > 0


@pytest.mark.parametrize(
    ("config", "options"), [("yolov8n.yaml", {}), ("yolo26n.yaml", {}), ("yolo26n.yaml", {"nms": False})]
)
def test_an_export_is_taken_as_it_is(shot, tmp_path, config, options):
    model = lively_model(config, tmp_path / "m.pt", shot)
    assert_same_best_box(model, model.export(format="onnx", imgsz=320, simplify=False, **options), shot, **options)


def test_a_pt_file_is_converted_in_one_command(command, shot, tmp_path):
    model = lively_model("yolo11n.yaml", tmp_path / "m.pt", shot)
    with pytest.raises(FusionError, match="fusion-train convert"):
        Rig(load_rig("uav").changed({"detector.model": str(tmp_path / "m.pt")}))
    assert command(main, "convert", tmp_path / "m.pt", "--out", tmp_path / "out.onnx", "--side", 320)[0] == 0
    assert_same_best_box(model, tmp_path / "out.onnx", shot)


def test_ultralytics_reports_nothing():
    from ultralytics.utils import AUTOINSTALL, ONLINE

    assert not ONLINE
    assert not AUTOINSTALL

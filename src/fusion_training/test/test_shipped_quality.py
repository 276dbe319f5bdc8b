"""The shipped models on real data that they were not trained on."""

import json

import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

from fusion_core.images.codecs import read_image
from fusion_core.images.levels import luminance
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.sensors import ANGLES
from fusion_training.__main__ import main
from fusion_training.degradation.scoring import RECORDINGS


@pytest.mark.parametrize(
    ("split", "least"),
    [("msrs/val", {"Qabf": 0.72, "VIF": 1.06, "SCD": 1.77}), ("roadscene/val", {"Qabf": 0.6, "VIF": 0.75, "SCD": 1.5})],
)
def test_fast_fusion_scores(command, data, split, least):
    scores = json.loads(command(main, "score", data / split, "--json")[1])["fast"]
    assert {name: min(scores[name], value) for name, value in least.items()} == least


@pytest.mark.parametrize("model", ["fast", "paper"])
def test_nights_are_not_darker_and_people_stay_bright(data, model):
    rig = Rig(load_rig("uav").changed({"model": model}))
    for path in sorted((data / "msrs/val/visible").glob("*N.jpg"))[::4]:
        visible, thermal = read_image(path), luminance(read_image(path.parents[1] / "thermal" / path.name))
        fused = luminance(rig(visible=visible, thermal=thermal).fused)
        assert fused.mean() > max(luminance(visible).mean(), thermal.mean()) - 1
        hottest = thermal >= np.percentile(thermal, 99.9)
        assert fused[hottest].mean() > 0.7 * thermal[hottest].mean()


def test_a_car_shows_through_its_own_headlights(data):
    visible, thermal = (luminance(read_image(data / f"vifb/{name}/carLight.jpg")) for name in ("visible", "thermal"))
    fused = luminance(Rig(load_rig("uav"))(visible=visible, thermal=thermal).fused)
    car = np.s_[345:425, 150:270]
    assert visible[car].min() > 240
    assert np.corrcoef(fused[car].ravel(), thermal[car].ravel())[0, 1] > 0.7
    assert fused[car].std() > 0.5 * thermal[car].std()


@pytest.mark.parametrize("clip", ["0111_1716", "0115_1834"])
def test_video_does_not_flicker(command, data, clip):
    scores = json.loads(command(main, "score", data / "video/val" / clip, "--sequence", "--json")[1])
    assert scores["fast"]["flicker"] < 0.5  # half a grey level


def test_the_detector_scores(command, data):
    ground, aerial = (
        json.loads(command(main, "evaluate", data / name / "val", "--json")[1]) for name in ("msrs", "hit_uav")
    )
    assert ground["both"]["mAP50"] >= max(0.6, ground["thermal alone"]["mAP50"] + 0.03)
    assert aerial["thermal"]["mAP50"] >= 0.7


@pytest.mark.parametrize(
    ("name", "sensor", "least"), [("deepfish", "optical", 0.6), ("sonar_debris", "sonar", 0.8)], ids=["fish", "sonar"]
)
def test_the_underwater_detectors_score(command, data, name, sensor, least):
    assert json.loads(command(main, "evaluate", data / name / "val", "--json")[1])[sensor]["mAP50"] >= least


def test_ce_fusion_holds_up_when_the_camera_is_blurred_and_dark(command, data):
    scores = json.loads(command(main, "compare-sonar", data / "deepfish/val", "--json")[1])["CE-Fusion"]
    assert min(scores["clean mAP50"], scores["stability mAP50"]) >= 0.45


def test_degradation_on_real_images_from_any_camera_at_any_resolution(command, data):
    others = [f"--other={data / folder}" for folder in ("uav_unaligned/val", "video/val/0111_1716", "roadscene/val")]
    tables = json.loads(command(main, "score-degradation", *others, "--invariance", "--json")[1])
    summary = tables["summary"]
    assert min(summary["real"]["recall"], summary["real"]["precision"]) >= 0.93
    assert min(row[rate] for row in tables["real"].values() for rate in ("recall", "precision") if rate in row) >= 0.8
    assert summary["real"]["calibration_error"] < 0.06
    for name, row in summary.items():
        assert "brightness" in name or row["right"] >= 0.85 * row["images"], name
    assert min(summary[f"real, {name}"]["same answer"] for name in RECORDINGS) >= 0.95


def test_fast_polarization_fusion_matches_the_paper_on_held_out_scenes(command, data):
    scenes = "wet_road,snowman,nir_potery,nir_liquid,carlight,5"
    scores = json.loads(command(main, "score", data / "polarization", "fast", "paper", "--scenes", scenes, "--json")[1])
    assert scores["fast"]["Qabf"] >= scores["paper"]["Qabf"]
    assert scores["fast"]["SSIM"] >= scores["paper"]["SSIM"]


def test_the_cars_of_the_real_wet_road_are_found(data):
    angles = {name: read_image(data / f"polarization/four_angle/wet_road/{deg}.png") for name, deg in ANGLES.items()}
    records = Rig(load_rig("polarization_angles"))(**angles).detections.records()
    found = torch.tensor([record["box"] for record in records if record["label"] == "car"])
    nearest_three = torch.tensor([(0, 440, 205, 675), (530, 458, 600, 517), (638, 458, 708, 510)])  # model-labelled
    assert box_iou(nearest_three, found).amax(1).min() > 0.5
    assert (found[:, 2] - found[:, 0]).max() < 350  # the road and the bonnet are no cars

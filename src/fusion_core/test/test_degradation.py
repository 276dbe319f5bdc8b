import cv2
import numpy as np
import pytest

from fusion_core.frames import Frame, FrameSet
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.stages.degradation import LABELS, Steadier


def sure(label, score=0.95):
    return np.where(np.array(LABELS) == label, score, (1 - score) / 5)


@pytest.mark.parametrize("model", ["fast", "paper"])
def test_a_result_has_the_label_and_six_scores(shot, model):
    rig = Rig(load_rig("uav").changed({"degradation.model": model}))
    record = rig(visible=shot.visible // 4, thermal=shot.thermal).record()["degradation"]
    assert (record["label"], tuple(record["scores"])) == ("low_light", LABELS)
    assert sum(record["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert "degradation" not in rig(thermal=shot.thermal).record()


def test_one_odd_answer_does_not_change_the_label_but_a_lasting_one_does():
    steady = Steadier(LABELS)
    answers = ["clear", "clear", "blur", "clear", "clear", "haze", "haze", "haze", "haze", "haze"]
    assert [steady(sure(label), 0.5).label for label in answers] == ["clear"] * 6 + ["haze"] * 4
    assert steady(sure("blur"), 60).label == "haze"


def test_scores_near_a_tie_do_not_flap():
    steady, rng = Steadier(LABELS), np.random.default_rng(0)
    shares = 0.5 + rng.uniform(-0.15, 0.15, 200)
    assert len({steady(np.array([share, 1 - share, 0, 0, 0, 0]), 0.5).label for share in shares}) == 1


@pytest.mark.parametrize(
    ("rate_hz", "stills", "looks"), [(30, False, 4), (2, False, 60), (30, True, 60), (0, False, 4)]
)
def test_the_model_looks_twice_a_second_and_at_every_still(shot, rate_hz, stills, looks):
    stage = Rig(load_rig("uav")).stages["degradation"]
    stamps = [rate_hz and round(1e9 + number * 1e9 / rate_hz) for number in range(60)]
    answers = [stage(FrameSet({"visible": Frame(shot.visible, t)}, sequence=t * stills)) for t in stamps]
    assert len(set(map(id, answers))) == looks


def test_the_annotated_picture_shows_the_class(shot):
    result = Rig(load_rig("uav"))(visible=shot.visible, thermal=shot.thermal)
    without = type(result)(result.frames, result.fused, result.placement, result.detections)
    assert cv2.absdiff(result.annotated(), without.annotated())[:16].any()

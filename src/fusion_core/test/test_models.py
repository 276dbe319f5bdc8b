import os

import numpy as np
import onnxruntime
import pytest

from fusion_core.errors import FusionError
from fusion_core.models.catalogue import WEIGHTS, find_model
from fusion_core.models.model import Model
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.simulation.street import shots

SHIPPED = sorted(WEIGHTS.glob("*.onnx"))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_model_is_trained_described_and_small(path):
    metadata = Model(path, path.stem.partition("_")[0]).metadata
    assert metadata.training["steps"] == metadata.training["recipe"]["schedule"]["steps"] >= 1000
    assert metadata.training_data
    assert metadata.licence == "AGPL-3.0-only"
    assert path.stat().st_size <= 6e6
    assert b"site-packages" not in path.read_bytes()


def test_the_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in SHIPPED) <= 36e6


def test_a_model_that_does_not_fit_its_stage_is_refused(tmp_path):
    (tmp_path / "junk.onnx").write_text("junk")
    newer = find_model("fusion", "fast").read_bytes().replace(b'"format_version":1', b'"format_version":9')
    (tmp_path / "newer.onnx").write_bytes(newer)
    for model, cause in [
        (find_model("fusion", "fast"), "is a fusion model, but this stage needs a detector"),
        (tmp_path / "junk.onnx", "not a usable ONNX model"),
        (tmp_path / "newer.onnx", "newer release"),
        ("fsat", "did you mean 'fast'"),
    ]:
        with pytest.raises(FusionError, match=cause):
            Rig(load_rig("uav").changed({"detector.model": str(model)}))


def test_a_failed_swap_leaves_the_old_stage(shot):
    rig = Rig(load_rig("uav"))
    before = rig(visible=shot.visible, thermal=shot.thermal).fused
    with pytest.raises(FusionError):
        rig.stages.load("fusion", rig.settings.changed({"fusion.model": "missing.onnx"}))
    np.testing.assert_array_equal(rig(visible=shot.visible, thermal=shot.thermal).fused, before)


def test_paper_is_taken_by_the_stages_that_have_it():
    stages = Rig(load_rig("uav").changed({"model": "paper"})).stages
    assert [stages[name].model.path.stem for name in ("fusion", "detector", "degradation")] == [
        "fusion_paper",
        "detector_fast_int8",
        "degradation_paper",
    ]


def test_the_8_bit_detector_finds_what_the_float_one_does():
    rigs = [Rig(load_rig("uav").changed({"int8": int8, "device": "cpu"})) for int8 in (True, False)]
    assert [rig.stages["detector"].model.path.stem for rig in rigs] == ["detector_fast_int8", "detector_fast"]
    errors_px = []
    for shot in list(shots(60))[::6]:
        small, whole = (rig(visible=shot.visible, thermal=shot.thermal).detections.boxes for rig in rigs)
        errors_px += np.abs(small[:, None] - whole).max(2).min(0).tolist()
    assert len(errors_px) > 30
    assert np.median(errors_px) < 2


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is there")
def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(FusionError, match="CUDAExecutionProvider"):
        Model(find_model("fusion", "fast"), "fusion", "cuda")


def test_telemetry_is_off():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

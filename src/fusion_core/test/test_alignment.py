import time

import cv2
import numpy as np
import pytest
import yaml

from fusion_core.__main__ import main
from fusion_core.alignment.estimate import estimate
from fusion_core.alignment.file import Alignment
from fusion_core.alignment.points import PointFile, from_points
from fusion_core.alignment.warp import transform
from fusion_core.camera import Camera
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.codecs import read_image, write_image
from fusion_core.preparation import make_preparer
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.settings import save_settings

SMALL = (320, 256)
TRUTH = np.array([[1.39, -0.07, 110], [0.07, 1.39, 60], [0, 0, 1]])
CORNERS = np.array([(0, 0), (320, 0), (0, 256), (320, 256)], float)


def narrow(thermal, homography=TRUTH, size=SMALL):
    return cv2.warpPerspective(thermal, np.linalg.inv(homography), size)


def error_px(homography, truth=TRUTH):
    return np.linalg.norm(transform(np.array(homography), CORNERS) - transform(truth, CORNERS), axis=1).mean()


def rig_with(tmp_path, alignment):
    save_settings(alignment, tmp_path / "alignment.yaml")
    return Rig(load_rig("uav").changed({"alignment.file": str(tmp_path / "alignment.yaml")}))


@pytest.mark.parametrize(
    ("scale", "degrees", "shift"), [(0.4, 5, (-90, 40)), (1.0, -3, (96, -72)), (1.5, -5, (30, 60))]
)
def test_a_known_warp_is_recovered(shot, scale, degrees, shift):
    warp = np.vstack([cv2.getRotationMatrix2D((320, 240), degrees, scale), [0, 0, 1]])
    warp[:2, 2] += shift
    alignment, _ = estimate([(Frame(shot.visible), Frame(cv2.warpPerspective(shot.thermal, warp, (640, 480))))])
    middle = CORNERS + np.array([160, 112])
    assert np.linalg.norm(transform(alignment.homography @ warp, middle) - middle, axis=1).mean() < 2


def test_unrelated_or_blank_pictures_are_refused(shot):
    noise = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (256, 320), np.uint8), (0, 0), 2)
    for thermal in (noise, np.zeros_like(noise), noise[:3, :2], shot.thermal[::-1].copy()):
        with pytest.raises(FusionError, match="unsure"):
            estimate([(Frame(shot.visible), Frame(thermal))])


def test_the_command_writes_a_file_and_an_overlay_that_a_run_takes(command, shot, tmp_path):
    write_image(tmp_path / "in/visible/a.png", shot.visible)
    write_image(tmp_path / "in/thermal/a.png", narrow(shot.thermal).astype(np.uint16) * 9 + 7000)
    assert command(main, "align", tmp_path / "in", "--out", tmp_path / "a.yaml")[0] == 0
    assert error_px(yaml.safe_load((tmp_path / "a.yaml").read_text())["homography"]) < 2
    assert read_image(tmp_path / "a_overlay.jpg").shape == (480, 1280, 3)
    assert "exists already" in command(main, "align", tmp_path / "in", "--out", tmp_path / "a.yaml")[2]

    command(main, "run", "uav", tmp_path / "in", "--out", tmp_path / "given", "--alignment", tmp_path / "a.yaml")
    assert "estimated" in command(main, "run", "uav", tmp_path / "in", "--out", tmp_path / "found")[2]
    given, found = (read_image(tmp_path / name / "fused/a.png") for name in ("given", "found"))
    np.testing.assert_array_equal(given, found)
    assert given.mean() > shot.visible.mean() + 5


def test_picked_points(shot):
    frames = Frame(shot.visible), Frame(narrow(shot.thermal))
    spots = np.array([(10, 10), (300, 20), (20, 240), (310, 230), (150, 120), (200, 60)], float)

    def fit(thermal, visible):
        return from_points(
            PointFile(points=[{"thermal": t, "visible": v} for t, v in zip(thermal, visible, strict=True)]), *frames
        )

    for count in (3, 6):
        assert error_px(fit(spots[:count], transform(TRUTH, spots[:count]))[0].homography) < 0.01
    slipped = transform(TRUTH, spots)
    slipped[4] += 40
    with pytest.raises(FusionError, match="point 5"):
        fit(spots, slipped)
    with pytest.raises(FusionError, match="one line"):
        fit(*[[(0, 0), (50, 50), (99, 99)]] * 2)


def test_outside_the_thermal_view_the_picture_is_the_visible_one_with_no_seam(tmp_path):
    visible, thermal = np.full((480, 640, 3), 30, np.uint8), np.full(SMALL[::-1], 150, np.uint8)
    fused = rig_with(tmp_path, Alignment(homography=TRUTH.tolist()))(visible=visible, thermal=thermal).fused.astype(int)
    outside = cv2.dilate(cv2.warpPerspective(thermal, TRUTH, (640, 480)), np.ones((5, 5))) == 0
    assert (fused[outside] == 30).all()
    assert fused[240, 320, 0] > 120
    assert max(np.abs(np.diff(fused, axis=axis)).max() for axis in (0, 1)) < 15


def test_a_file_serves_another_resolution_but_not_another_shape(shot, tmp_path):
    rig = rig_with(tmp_path, Alignment(homography=TRUTH.tolist(), visible_size=(640, 480), thermal_size=SMALL))
    doubled = rig(visible=cv2.resize(shot.visible, (1280, 960)), thermal=narrow(shot.thermal))
    assert error_px(np.reshape(doubled.frames.warp.homography, (3, 3)), np.diag([2, 2, 1]) @ TRUTH) < 1
    cropped = rig(visible=shot.visible[:360], thermal=narrow(shot.thermal)).record()
    assert cropped["sensors"] == ["visible"]
    assert "is for 640x480 visible frames" in cropped["note"]


@pytest.mark.parametrize(
    ("model", "distortion"), [("plumb_bob", (-0.3, 0.1, 0, 0, 0)), ("equidistant", (0.05, 0, 0, 0))]
)
def test_a_thermal_lens_is_undistorted_by_its_camera_info(shot, model, distortion):
    camera = Camera((640, 480), (520, 0, 320, 0, 520, 240, 0, 0, 1), distortion, model)
    pixels = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), -1).reshape(-1, 2)
    bent = cv2.remap(shot.thermal, camera.undistort(pixels).reshape(480, 640, 2).astype("f4"), None, cv2.INTER_LINEAR)
    visible, thermal = Frame(shot.visible), Frame(bent, camera=camera)
    straightened = Alignment(homography=np.eye(3).tolist()).warp(visible, thermal).apply(bent)
    assert cv2.absdiff(straightened, shot.thermal).mean() < 1.5 < 4 < cv2.absdiff(bent, shot.thermal).mean()
    assert error_px(estimate([(visible, thermal)])[0].homography, np.eye(3)) < 2


def test_sensors_of_different_shape_run_on_one_until_aligned(shot):
    preparer = make_preparer(load_rig("uav"), background=True)
    recorded = FrameSet({"visible": Frame(shot.visible), "thermal": Frame(narrow(shot.thermal))})
    frames = preparer(recorded)
    assert list(frames.frames) == ["visible"]
    assert "640x480 and 320x256" in frames.note
    while frames.note:
        assert "being estimated" in frames.note
        time.sleep(0.05)
        frames = preparer(recorded)
    assert error_px(np.reshape(frames.warp.homography, (3, 3))) < 2


def test_when_no_estimate_succeeds_the_fallback_sensor_runs_alone(shot):
    rig = Rig(load_rig("uav").changed({"alignment.fallback": "thermal"}))
    record = rig(visible=np.zeros((360, 640, 3), np.uint8), thermal=shot.thermal).record()
    assert record["sensors"] == ["thermal"]
    assert {detection["frame"] for detection in record["detections"]} == {"thermal"}
    assert "too unclear" in record["note"]


def test_real_uav_pairs_agree_on_one_alignment(command, data, tmp_path):
    code, printed, _ = command(main, "align", data / "uav_unaligned/val", "--out", tmp_path / "a.yaml")
    assert code == 0
    assert "5 pairs" in printed
    homography = np.array(yaml.safe_load((tmp_path / "a.yaml").read_text())["homography"])
    for path in sorted((data / "uav_unaligned/val/thermal").iterdir())[:3]:
        visible = read_image(path.parents[1] / f"visible/{path.stem}.jpg")
        alone, _ = estimate([(Frame(visible), Frame(read_image(path)))])
        assert error_px(alone.homography, homography) < 0.01 * 1920


def test_a_file_keeps_the_lenses_that_it_was_measured_with(shot, tmp_path):
    camera = Camera((640, 480), (520, 0, 320, 0, 520, 240, 0, 0, 1), (-0.3, 0.1, 0, 0, 0))
    visible, bare, calibrated = Frame(shot.visible), Frame(shot.thermal), Frame(shot.thermal, camera=camera)
    for measured, running, expected in ((calibrated, bare, camera), (bare, calibrated, None)):
        rig = rig_with(tmp_path, Alignment.between(np.eye(3), visible, measured))
        assert rig.process(FrameSet({"visible": visible, "thermal": running})).frames.warp.source_camera == expected


def test_an_estimate_starts_again_when_camera_info_arrives(shot):
    camera = Camera(SMALL, (400, 0, 160, 0, 400, 128, 0, 0, 1), (-0.01, 0, 0, 0, 0))
    preparer = make_preparer(load_rig("uav"))
    for known in (None, camera):
        frames = preparer(
            FrameSet({"visible": Frame(shot.visible), "thermal": Frame(narrow(shot.thermal), camera=known)})
        )
        assert frames.warp.source_camera == known

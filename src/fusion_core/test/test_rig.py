import cv2
import numpy as np
import pytest

from fusion_core.camera import Camera
from fusion_core.detections import Detections
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.levels import luminance
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.simulation.street import shots
from fusion_core.stages.tiling import tiles_of
from fusion_core.tracking import Tracker


def make_rig(**overrides):
    return Rig(load_rig("uav").changed({key.replace("__", "."): value for key, value in overrides.items()}))


def best_overlaps(truth, boxes):
    low, high = np.maximum(truth[:, None, :2], boxes[:, :2]), np.minimum(truth[:, None, 2:], boxes[:, 2:])
    common = (high - low).clip(0).prod(2)
    areas = (truth[:, 2:] - truth[:, :2]).prod(1)[:, None] + (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return (common / (areas - common)).max(1, initial=0)


def people(shot):
    return shot.boxes[shot.boxes[:, 0] == 0, 1:]


def test_fusion_keeps_the_visible_colour_and_shows_who_is_in_the_dark(shot):
    fused = make_rig()(visible=shot.visible, thermal=shot.thermal).fused
    before, after = (cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(int) for image in (shot.visible, fused))
    assert np.percentile(np.abs(after - before)[..., 1:], 99) <= 1
    hidden = (shot.thermal > 180) & (before[..., 0] < 12)
    assert after[..., 0][hidden].mean() > 150
    assert after[..., 0].mean() >= max(before[..., 0].mean(), shot.thermal.mean())


def test_a_wire_that_only_thermal_shows_survives_a_blown_out_sky(shot):
    visible, thermal = shot.visible.copy(), shot.thermal.copy()
    visible[:100], thermal[:100], thermal[40:42] = 255, 20, 90
    fused = luminance(make_rig()(visible=visible, thermal=thermal).fused).astype(int)
    assert (fused[40] - fused[34]).min() > 35


@pytest.mark.parametrize("size", [(1, 1), (33, 17), (321, 243), (1920, 1080), (9, 900)])
@pytest.mark.parametrize("model", ["fast", "paper"])
def test_any_size_works(shot, size, model):
    result = make_rig(model=model)(visible=cv2.resize(shot.visible, size), thermal=cv2.resize(shot.thermal, size))
    assert result.fused.shape == (size[1], size[0], 3)


@pytest.mark.parametrize("size", [(640, 480), (1600, 1200), (800, 480)])
def test_boxes_are_in_source_pixels(shot, size):
    found = make_rig()(visible=cv2.resize(shot.visible, size), thermal=cv2.resize(shot.thermal, size)).detections
    assert (best_overlaps(people(shot) * np.tile(np.divide(size, (640, 480)), 2), found.boxes) > 0.45).all()


def test_either_sensor_alone_is_enough(shot):
    rig = make_rig(detector__min_score=0.2)
    thermal, visible = rig(thermal=shot.thermal), rig(visible=shot.visible)
    assert (thermal.detections.frame, thermal.record()["sensors"]) == ("thermal", ["thermal"])
    assert (best_overlaps(people(shot), thermal.detections.boxes) > 0.45).all()
    np.testing.assert_array_equal(visible.fused, shot.visible)
    assert best_overlaps(shot.boxes[:, 1:], visible.detections.boxes).max() > 0.45


def test_16_bit_and_black_hot_thermal_find_the_same_people(shot):
    deep = make_rig()(visible=shot.visible, thermal=shot.thermal.astype(np.uint16) * 8 + 29000)
    assert (best_overlaps(people(shot), deep.detections.boxes) > 0.45).all()
    inverted = make_rig(sensors__thermal__black_hot=True)(visible=shot.visible, thermal=255 - shot.thermal)
    np.testing.assert_array_equal(inverted.fused, make_rig()(visible=shot.visible, thermal=shot.thermal).fused)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_an_empty_scene_gives_no_detections(level):
    result = make_rig()(visible=np.full((480, 640, 3), level, np.uint8), thermal=np.full((480, 640), level, np.uint8))
    assert result.record()["detections"] == []


def test_class_filter_and_threshold(shot):
    def labels(**settings):
        return {
            d["label"] for d in make_rig(**settings)(visible=shot.visible, thermal=shot.thermal).record()["detections"]
        }

    assert labels(detector__classes=["car"], detector__min_score=0.1) == {"car"}
    assert labels(detector__min_score=1.0) == set()
    with pytest.raises(FusionError, match="did you mean 'person'"):
        labels(detector__classes=["persons"])


def test_tiles_find_people_too_small_for_a_whole_4k_frame(shot):
    thermal = cv2.copyMakeBorder(shot.thermal, 1000, 680, 1500, 1700, cv2.BORDER_CONSTANT, value=60)
    truth = people(shot) + np.tile((1500, 1000), 2)
    whole, tiled = (
        make_rig(detector__tile_px=side, detector__classes=["person"])(thermal=thermal).detections for side in (0, 640)
    )
    assert (best_overlaps(truth, tiled.boxes) > 0.45).sum() == len(tiled) == len(truth)
    assert (best_overlaps(truth, whole.boxes) > 0.45).sum() < len(truth)


def test_tiles_cover_the_frame():
    covered = np.zeros((2160, 3840), bool)
    for left, top, right, bottom in tiles_of((3840, 2160), 1000)[1:]:
        covered[top:bottom, left:right] = True
    assert covered.all()


def test_tracks_are_stable_and_change_no_box():
    tracked, plain, ids = (
        make_rig(detector__classes=["person"]),
        make_rig(detector__classes=["person"], detector__track=False),
        set(),
    )
    for shot in shots(15):
        one, other = (rig(visible=shot.visible, thermal=shot.thermal).detections for rig in (tracked, plain))
        np.testing.assert_array_equal(one.boxes, other.boxes)
        assert other.tracks is None
        ids |= set(one.tracks)
    assert ids == {1, 2, 3, 4, 5}


def test_a_track_survives_fast_motion_and_a_gap_but_not_a_jump_in_time():
    tracker = Tracker()

    def step(lefts, sequence=0):
        boxes = np.array([[left, 0, left + 8, 12] for left in lefts], float).reshape(-1, 4)
        return tracker.update(
            Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int), ("person",)), sequence
        ).tolist()

    assert [step([9 * n, 300 - 9 * n]) for n in range(6)] == [[1, 2]] * 6
    assert step([]) == []
    assert step([300 - 63, 63]) == [2, 1]
    assert step([228, 72], sequence=1) == [3, 4]


def test_bearings_are_positive_to_the_left(shot):
    camera = Camera((640, 480), (500, 0, 319.5, 0, 500, 239.5, 0, 0, 1))
    found = make_rig().process(FrameSet({"thermal": Frame(shot.thermal, camera=camera)})).detections
    assert len(found) > 0
    np.testing.assert_allclose(found.bearings_rad, np.arctan((320 - found.boxes[:, ::2].mean(1)) / 500))


def test_bad_arrays_are_named(shot):
    rig = make_rig()
    with pytest.raises(FusionError, match="did you mean 'thermal'"):
        rig(termal=shot.thermal)
    with pytest.raises(FusionError, match="grey or BGR"):
        rig(visible=None)
    with pytest.raises(ValueError, match="N, 4"):
        Detections(np.zeros((2, 4)), np.zeros(1), np.zeros(1, int), ("a",))


def test_a_rig_of_one_sensor(shot):
    assert len(make_rig(sensors={"thermal": {}})(thermal=shot.thermal).detections) >= 5


def test_one_frame_on_another_grid_does_not_end_the_tracks(shot):
    rig = make_rig()
    before, _, after = (rig(thermal=image).detections for image in (shot.thermal, shot.thermal[::2, ::2], shot.thermal))
    assert before.tracks.tolist() == after.tracks.tolist() != []

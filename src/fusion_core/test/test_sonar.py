"""The join is tested on generated scenes with known geometry, because no real set has both sensors."""

import contextlib
import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.__main__ import main
from fusion_core.camera import Camera
from fusion_core.detections import Detections
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.simulation import harbour
from fusion_core.simulation.recording import harbour_rig
from fusion_core.sonar.fan import Fan
from fusion_core.sonar.joining import join, mount_from_settings
from fusion_core.sonar.ping import PING, decode_ping
from fusion_core.sonar.settings import SonarSettings
from fusion_core.sources.message_types import TF, typestore
from fusion_core.sources.records import Record, image_records, write_bag
from fusion_core.transforms import Transforms

UNEVEN_RAD = np.arcsin(np.linspace(-0.9, 0.9, 96))
CAMERA = Camera.with_field_of_view((1280, 720), 90)
FAN = Fan((600.0, 600.0), 60.0, (-1.1, 1.1), (0.0, 10.0))


@pytest.fixture(scope="module")
def dive():
    return next(harbour.dives(1))


def brightest(image, fan):
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 3))
    return (x, *fan.polar(np.array([x + 0.5, y + 0.5])))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kind", ["u1", ">u2", "<f4"])
def test_a_target_to_port_appears_to_port_through_a_change_of_range(ping, order, kind):
    for far_m in (5, 20):
        ranges_m, bearings = np.linspace(0.1, far_m, 400), UNEVEN_RAD[::order]
        echoes = 200 * np.exp(-(((ranges_m[:, None] - 4) / (far_m / 100)) ** 2) - ((bearings - 0.7) / 0.04) ** 2)
        image, fan = decode_ping(ping(echoes.astype(kind), ranges_m, bearings))
        x, range_m, bearing = brightest(image, fan)
        assert x < image.shape[1] / 2
        assert (range_m, bearing) == pytest.approx((4, 0.7), rel=0.02)


def test_real_oculus_pings(data, ping):
    content = (data / "oculus/three_pings_8bit.raw").read_bytes()
    for raw in np.frombuffer(content, np.uint8).reshape(3, -1):
        bearings = np.radians(raw[122:634].view("<i2") / 100)  # the driver passes these on as azimuths
        echoes, ranges_m = raw[2048:].reshape(703, 256) // 2, (np.arange(703) + 0.5) * 0.00284
        assert np.ptp(np.diff(bearings)) > 1e-4
        echoes[590:610, 230:236] = 255
        (image, fan), (again, _) = (decode_ping(ping(echoes[:, ::o], ranges_m, bearings[::o])) for o in (1, -1))
        assert cv2.absdiff(image, again).max() <= 8
        x, range_m, bearing = brightest(image, fan)
        assert x < image.shape[1] / 4
        assert (range_m, bearing) == pytest.approx((1.704, bearings[230:236].mean()), abs=0.025)
        column, row = fan.pixels(ranges_m[:, None], bearings).astype(int).T
        drawn = image[row.clip(0, len(image) - 1), column.clip(0, image.shape[1] - 1)].T
        assert np.corrcoef(drawn.ravel(), echoes.ravel())[0, 1] > 0.9


@given(
    st.integers(0, 12),
    st.integers(0, 3),
    st.lists(st.floats(width=32), max_size=4),
    st.binary(max_size=32),
    st.lists(st.floats(), max_size=4),
)
def test_any_ping_is_drawn_or_refused(kind, beam_count, ranges_m, content, sines):
    image = SimpleNamespace(dtype=kind, beam_count=beam_count, is_bigendian=False, data=content)
    beams = [SimpleNamespace(y=sine, z=1.0) for sine in sines]
    with contextlib.suppress(FusionError):
        assert decode_ping(SimpleNamespace(image=image, ranges=ranges_m, beam_directions=beams))[0].ndim == 2


def seen(objects, settings):
    """What each sensor would find of balls at (ahead, port, up, diameter) from the camera."""
    ahead, port, up, size = np.array(objects, float).T
    focal, centre = CAMERA.intrinsics[0], np.array([640, 360])
    middle, half = centre - focal * np.column_stack([port, up]) / ahead[:, None], (focal * size / ahead / 2)[:, None]
    x, y, z, _ = np.linalg.inv(mount_from_settings(settings)) @ np.stack([ahead, port, up, np.ones(len(up))])
    echo, reach = FAN.pixels(np.sqrt(x * x + y * y + z * z), np.arctan2(y, x)), size[:, None] * FAN.px_per_m / 2
    return [
        Detections(np.hstack([c - r, c + r]), np.full(len(up), 0.9), np.zeros(len(up), int), (name,), name, (name,))
        for name, c, r in (("optical", middle, half), ("sonar", echo, reach))
    ]


def joined(optical, sonar, settings):
    return join(optical, sonar, CAMERA, FAN, mount_from_settings(settings), settings)


@given(st.tuples(*[st.floats(-0.5, 0.5)] * 2, st.floats(-0.15, 0.15)), st.floats(-20, 20), st.floats(2.5, 8))
def test_objects_are_joined_through_any_mounting(position_m, yaw_deg, ahead_m):
    settings = SonarSettings(position_m=position_m, rotation_deg=(0, 3, yaw_deg))
    objects = [(ahead_m, 0.4 * ahead_m, 0, 0.4), (4, -1.2, 0.1, 0.5)]
    optical, sonar = seen(objects, settings)
    result = joined(optical, replace(sonar, boxes=sonar.boxes[::-1]), settings)
    assert {row: match.sonar_row for row, match in result.matches.items()} == {0: 1, 1: 0}
    ranges_m = [record["range_m"] for record in result.records()]
    np.testing.assert_allclose(ranges_m, np.linalg.norm(np.array(objects)[:, :3], axis=1), rtol=0.02)


def test_two_echoes_on_one_bearing_are_not_guessed_between():
    settings = SonarSettings(position_m=(0, 0, 0))
    optical, sonar = seen([(3, 1, 0, 0.4)], settings)[0], seen([(3, 1, 0, 0.4), (6, 2, 0, 0.6)], settings)[1]
    records = joined(optical, sonar, settings).records()
    assert [(r["sensors"], r["ambiguous"]) for r in records] == [(["optical"], True), *[(["sonar"], True)] * 2]


@pytest.mark.parametrize("other", [(3, -1, 0, 0.4), (3, 1, 1.5, 0.4), (3, 1, 0, 2.5)], ids=["aside", "above", "wider"])
def test_unlike_objects_stay_apart(other):
    settings = SonarSettings(position_m=(0, 0, 0))
    result = joined(seen([other], settings)[0], seen([(3, 1, 0, 0.4)], settings)[1], settings)
    assert (len(result), result.matches, result.ambiguous) == (2, {}, frozenset())


def test_the_rig_gives_the_fish_its_range_and_publishes_the_tyre_from_sonar_alone(dive):
    result = Rig(harbour_rig())(optical=dive.optical, sonar=dive.sonar)
    found = {record["label"]: record for record in result.record()["detections"]}
    assert (found["fish"]["sensors"], found["fish"]["frame"]) == (["optical", "sonar"], "optical")
    truth = np.hypot(*dive.fish_m), np.arctan2(dive.fish_m[1], dive.fish_m[0])
    assert (found["fish"]["range_m"], found["fish"]["bearing_rad"]) == pytest.approx(truth, abs=0.04)
    assert (found["tire"]["sensors"], found["tire"]["frame"]) == (["sonar"], "sonar")
    assert (found["tire"]["range_m"], found["tire"]["bearing_rad"]) == pytest.approx((2.73, -0.154), abs=0.03)
    assert result.annotated().shape[1] > dive.optical.shape[1]


def test_without_geometry_both_sets_are_published_and_the_lack_is_named(dive):
    record = Rig(load_rig("underwater"))(optical=dive.optical, sonar=dive.sonar).record()
    assert {tuple(detection["sensors"]) for detection in record["detections"]} == {("optical",), ("sonar",)}
    assert all(key in record["note"] for key in ("field_of_view_deg", "max_range_m", "position_m"))


def test_a_fan_on_white_in_a_palette_or_mirrored_gives_the_same_objects(dive):
    def found(sonar, **changes):
        records = Rig(harbour_rig().changed(changes))(sonar=sonar).detections.records()
        return [(record["range_m"], record["bearing_rad"]) for record in records if record["label"] == "tire"]

    expected = found(dive.sonar)
    assert len(expected) == 1
    np.testing.assert_allclose(found(np.where(dive.sonar == 0, 255, dive.sonar)), expected, atol=0.02)
    np.testing.assert_allclose(found(cv2.applyColorMap(dive.sonar, cv2.COLORMAP_JET)), expected, atol=0.02)
    np.testing.assert_allclose(found(dive.sonar[:, ::-1], **{"sonar.mirrored": True}), expected, atol=1e-3)
    np.testing.assert_allclose(found(np.pad(dive.sonar, ((25, 12), (10, 10)))), expected, atol=0.03)


def test_a_ping_in_decibels_is_black_around_its_fan(dive, ping):
    message = ping((dive.echoes / 4 - 80).astype("f4"), harbour.RANGES_M, harbour.BEARINGS_RAD)
    picture = FrameSet({"sonar": Frame.from_message(message, "sonar")}).picture("sonar")
    assert picture[-1, 0] == 0
    assert np.corrcoef(picture.ravel(), dive.sonar.ravel())[0, 1] > 0.85


def test_tf_between_frames_of_another_convention_is_named_not_used(dive):
    origin, transforms = SimpleNamespace(x=0, y=0, z=0, w=1), Transforms()
    step = SimpleNamespace(rotation=origin, translation=origin)
    link = SimpleNamespace(header=SimpleNamespace(frame_id="optical"), child_frame_id="sonar", transform=step)
    transforms.add(SimpleNamespace(transforms=[link]))
    frames = {sensor: Frame(getattr(dive, sensor), frame_id=sensor) for sensor in ("optical", "sonar")}
    result = Rig(harbour_rig().changed({"sonar.position_m": None})).process(FrameSet(frames, transforms=transforms))
    assert "z forward and x up" in result.record()["note"]


def test_the_paper_model_starts_only_on_registered_sonar(dive):
    paper = load_rig("underwater").changed({"model": "paper"})
    with pytest.raises(FusionError, match=r"sonar\.registered"):
        Rig(paper)
    result = Rig(paper.changed({"sonar.registered": True}))(optical=dive.optical, sonar=dive.optical[::2, ::2, 1])
    assert result.detections.sensors == ("optical", "sonar")


def test_a_bag_of_pings_with_camera_info_and_tf_needs_no_settings(command, dive, ping, tmp_path):
    store, camera = typestore(), Camera.with_field_of_view(harbour.SIZE, harbour.FIELD_OF_VIEW_DEG)
    make = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}

    def link(child, position, quaternion):
        move = make["Transform"](make["Vector3"](*position), make["Quaternion"](*quaternion))
        return make["TransformStamped"](make["Header"](make["Time"](0, 0), "base"), child, move)

    links = [link("eye", (1, 0, 0), (-0.5, 0.5, -0.5, 0.5)), link("sonar", (1, -0.1, 0), (0.7071, 0, 0.7071, 0))]
    records = [Record("tf_static", TF, 1, store.serialize_cdr(make["TFMessage"](links), TF))]
    for number in range(9):
        stamp_ns = 10**9 + number * 33_333_333
        records += image_records([FrameSet({"optical": Frame(dive.optical, stamp_ns, "eye", camera)})])
        if number % 3 == 0:
            message = ping(dive.echoes, harbour.RANGES_M, harbour.BEARINGS_RAD, stamp_ns)
            records.append(Record("sonar", PING, stamp_ns, store.serialize_cdr(message, PING)))
    write_bag(records, tmp_path / "bag", {"optical": "optical/image_raw", "sonar": "oculus/ping"})
    assert command(main, "run", "underwater", tmp_path / "bag", "--out", tmp_path / "out")[0] == 0
    lines = [json.loads(line) for line in (tmp_path / "out/results.jsonl").read_text().splitlines()]
    ranges_m = [d["range_m"] for line in lines for d in line["detections"] if d["label"] == "fish"]
    assert ranges_m == pytest.approx([np.hypot(*dive.fish_m)] * 3, abs=0.04)

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.__main__ import main
from fusion_core.benchmark.peers import polanalyser
from fusion_core.errors import FusionError
from fusion_core.frames import Frame, FrameSet
from fusion_core.images.codecs import read_image, write_image
from fusion_core.images.messages import image_fields
from fusion_core.polarization.mosaic import split
from fusion_core.polarization.settings import SONY_LAYOUT
from fusion_core.preparation import make_preparer
from fusion_core.rig import Rig
from fusion_core.rig_settings import load_rig
from fusion_core.sensors import ANGLES
from fusion_core.simulation.recording import street_mosaic


def behind(angle_deg, level, dolp, aolp):
    """Malus's law."""
    return level * (1 - dolp + 2 * dolp * np.cos(np.radians(angle_deg) - aolp) ** 2)


def mosaic_of(level, dolp, aolp, layout=SONY_LAYOUT, cells=24):
    return np.tile(behind(np.reshape(layout, (2, 2)), level, dolp, aolp), (cells, cells))


def prepare(rig="polarization", settings=None, **frames):
    preparer = make_preparer(load_rig(rig).changed({f"polarization.{k}": v for k, v in (settings or {}).items()}))
    return preparer(FrameSet({s: f if isinstance(f, Frame) else Frame(f) for s, f in frames.items()}))


def turn_between(one, other):
    return np.abs((one - other + np.pi / 2) % np.pi - np.pi / 2)


@given(st.floats(0.1, 1), st.floats(0, np.pi), st.permutations([0, 45, 90, 135]), st.sampled_from([8, 12, 16, -12]))
def test_malus_law_at_any_depth_and_layout(dolp, aolp, layout, bits):
    counts = (mosaic_of(0.4, dolp, aolp, layout) * (2 ** abs(bits) - 1)).round().astype("u1" if bits == 8 else "u2")
    frames = prepare(settings={"layout": layout}, mosaic=counts << 4 if bits < 0 else counts)  # -12: at the top of 16
    if bits == 12 and not (counts & 15).any():
        return  # these four values are also those of a dark frame with its 12 bits at the top
    assert frames.values("s0").shape == (24, 24)
    np.testing.assert_allclose(frames.values("s0"), 0.4, atol=0.003)
    np.testing.assert_allclose(frames.values("dolp"), dolp, atol=0.01)
    assert turn_between(frames.values("aolp"), aolp).max() < 0.04


@pytest.mark.parametrize("missing", [None, *ANGLES])
def test_four_angle_frames_or_any_three(missing):
    angles = {name: np.full((8, 8), behind(deg, 0.4, 0.6, 2.0), np.float32) for name, deg in ANGLES.items()}
    frames = prepare("polarization_angles", **{name: plane for name, plane in angles.items() if name != missing})
    np.testing.assert_allclose([frames.values(q).mean() for q in ("s0", "dolp", "aolp")], (0.4, 0.6, 2.0), atol=2e-3)


def test_two_angles_give_a_picture_and_no_polarization():
    frames = prepare("polarization_angles", angle_0=np.full((8, 8), 90, "u1"), angle_90=np.full((8, 8), 10, "u1"))
    assert (frames.quantities, frames.picture("s0").max()) == (["s0"], 50)


def test_a_white_level_can_be_set():
    ten_bits = (mosaic_of(0.6, 0.3, 1) * 1023).round().astype("u2")
    assert prepare(settings={"white_level": 1023}, mosaic=ten_bits).values("s0").mean() == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("level", [0, 1, 3, 8, 30, 250, 400])
def test_dark_noisy_and_saturated_cells_are_not_polarized(level):
    noisy = np.random.default_rng(0).normal(level, np.sqrt(0.05 * level + 0.5), (200, 200)).round().clip(0, 255)
    frames = prepare(mosaic=noisy.astype(np.uint8))
    assert all(np.isfinite(frames.values(quantity)).all() for quantity in frames.quantities)
    assert frames.values("dolp").mean() < 0.02


def test_a_clipped_angle_gives_no_dolp_rather_than_a_wrong_one():
    assert not prepare(mosaic=mosaic_of(220, 0.5, 0).clip(0, 255).astype(np.uint8)).values("dolp").any()


def test_saturation_draws_no_outline_in_the_picture_that_is_fused():
    ramp = mosaic_of(1, 0.3, 0, cells=100) * np.linspace(120, 240, 200)
    frames = prepare(mosaic=ramp.clip(0, 255).astype(np.uint8))
    assert np.abs(np.diff(frames.values("dolp")[50])).max() > 0.25
    assert frames.picture("dolp")[50, 5] == pytest.approx(0.3 * 255, abs=3)
    assert np.abs(np.diff(frames.picture("dolp")[50].astype(int))).max() < 8


@pytest.mark.parametrize("edge", ["x < 41", "x < 40", "y < 41", "x + y < 77", "np.hypot(x - 40, y - 37) < 25"])
def test_an_intensity_edge_is_hardly_polarized(edge):
    y, x = np.indices((80, 80))
    picture = np.where(eval(edge, {"np": np, "x": x, "y": y}), 200, 40).astype(np.uint8)
    cell = {angle: plane.astype(float) for angle, plane in split(picture, SONY_LAYOUT).items()}
    plain = np.hypot(cell[0] - cell[90], cell[45] - cell[135]) / (sum(cell.values()) / 2)
    assert prepare(mosaic=picture).values("dolp").sum() <= 0.1 * plain.sum() + 0.01


@pytest.mark.parametrize("encoding", ["bayer_rggb8", "mono8"])
def test_a_colour_mosaic_keeps_its_colour_and_its_polarization(encoding):
    filters = np.kron(np.tile([[1.0, 0.5], [0.5, 0.2]], (32, 32)), np.ones((2, 2)))
    raw = (mosaic_of(120, 0.5, 1.0, cells=64) * filters).round().astype(np.uint8)
    header = SimpleNamespace(stamp=SimpleNamespace(sec=1, nanosec=0), frame_id="")
    message = SimpleNamespace(header=header, data=raw.tobytes(), **image_fields(raw) | {"encoding": encoding})
    frames = prepare(mosaic=Frame.from_message(message, "mosaic"))
    np.testing.assert_allclose(frames.backdrop()[9, 9], (24, 60, 120), atol=2)
    np.testing.assert_allclose(frames.values("dolp"), 0.5, atol=0.02)
    assert np.ptp(frames.values("s0")) < 0.01


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (Frame(np.zeros((9, 8), "u1")), "8x9 is not whole 2x2 cells"),
        (Frame(np.full((8, 8, 3), (1, 2, 3), "u1")), "debayered"),
        (Frame(np.zeros((8, 8), "u1"), lossy=True), "JPEG"),
    ],
)
def test_what_cannot_be_a_mosaic_is_named(frame, cause):
    with pytest.raises(FusionError, match=f"cannot be a polarization mosaic: .*{cause}"):
        prepare(mosaic=frame)


@pytest.mark.parametrize("name", ["camera", "polarizer"])
def test_real_mosaics_agree_with_polanalyser(data, name):
    pytest.importorskip("polanalyser")
    mosaic = read_image(data / f"polarization/mosaic_mono/{name}.png")
    frames, (s0, dolp, aolp) = prepare(mosaic=mosaic), (full[::2, ::2] for full in polanalyser()(mosaic))
    assert frames.main.pattern == ""
    polarized = (cv2.blur(np.nan_to_num(dolp), (9, 9)) > 0.3) & (frames.values("s0") > 0.08)
    assert np.corrcoef(s0.ravel(), frames.values("s0").ravel())[0, 1] > 0.995
    assert np.median(np.abs(frames.values("dolp") - dolp)[polarized]) < 0.03
    assert np.degrees(np.median(turn_between(frames.values("aolp"), aolp)[polarized])) < 2


def test_real_colour_mosaics_are_recognised(data):
    paths = (data / "polarization/mosaic_colour").iterdir()
    assert {prepare(mosaic=read_image(path)).main.pattern for path in paths} == {"rggb"}


def test_boxes_are_in_the_mosaics_own_pixels(shot):
    result = Rig(load_rig("polarization"))(mosaic=street_mosaic(shot))
    assert result.fused.shape == (480, 640, 3)
    found = np.array([record["box"] for record in result.detections.records() if record["frame"] == "mosaic"])
    assert np.abs(found[:, None] - 2 * shot.boxes[:, 1:]).max(2).min() < 16


@pytest.mark.parametrize("form", ["mosaic", "loose", "angles", "scene", "s0_dolp"])
def test_fusion_run_takes_every_form(command, shot, tmp_path, form):
    mosaic = street_mosaic(shot)
    planes, direct = split(mosaic, SONY_LAYOUT), prepare(mosaic=mosaic)
    files = {
        "mosaic": {"mosaic/x.png": mosaic},
        "loose": {"x.tif": mosaic},
        "angles": {f"{name}/x.png": planes[angle] for name, angle in ANGLES.items()},
        "scene": {f"x/{angle}.png": plane for angle, plane in planes.items()},
        "s0_dolp": {f"{name}/x.tif": direct.values(name) for name in ("s0", "dolp")},
    }[form]
    for name, image in files.items():
        write_image(tmp_path / "in" / name, image)
    code, _, error = command(main, "run", "polarization", tmp_path / "in", "--out", tmp_path / "out", "--stokes")
    assert code == 0, error
    assert json.loads((tmp_path / "out/results.jsonl").read_text())["detections"]
    stokes = np.load(tmp_path / "out/stokes/x.npz")
    assert list(stokes) == ["s0", "dolp", "aolp"][: 2 if form == "s0_dolp" else 3]
    np.testing.assert_allclose(stokes["s0"], direct.values("s0"), atol=1e-6)
    assert np.median(np.abs(stokes["dolp"] - direct.values("dolp"))) < 0.02


def test_jpeg_mosaics_end_a_run_with_the_cause(command, shot, tmp_path):
    write_image(tmp_path / "in/mosaic/x.jpg", shot.thermal)
    code, _, error = command(main, "run", "polarization", tmp_path / "in", "--out", tmp_path / "out")
    assert (code, "cannot be a polarization mosaic" in error) == (1, True)


@pytest.mark.parametrize("size", [(2, 2), (34, 18), (200, 120)])
@pytest.mark.parametrize("model", ["fast", "paper"])
def test_any_even_size_works(size, model):
    mosaic = np.random.default_rng(0).integers(0, 4096, size[::-1], np.uint16)
    result = Rig(load_rig("polarization").changed({"model": model}))(mosaic=mosaic)
    assert result.annotated().shape == (size[1] // 2, size[0] // 2, 3)


def test_a_black_frame_or_telemetry_does_not_change_the_white_level():
    preparer, mosaic = make_preparer(load_rig("polarization")), (mosaic_of(0.1, 0.5, 1) * 4095).round().astype("u2")
    mosaic[0, :4] = 65535
    levels = [np.median(preparer(FrameSet({"mosaic": Frame(m)})).values("s0")) for m in (0 * mosaic, mosaic) * 2]
    assert levels == pytest.approx([0, 0.1] * 2, abs=1e-3)
    with pytest.raises(FusionError, match="white_level is 100"):
        prepare(settings={"white_level": 100}, mosaic=mosaic)


@pytest.mark.parametrize("name", ["lake_{}.png", "I{:03d}.tif", "{}deg.png", "0/{}.png", "{}/lake.png"])
def test_angle_files_as_people_name_them(command, tmp_path, name):
    for angle in ANGLES.values():
        write_image(tmp_path / "in" / name.format(angle), np.full((32, 32), round(behind(angle, 100, 0.5, 1)), "u1"))
    if name.startswith("0/"):
        write_image(tmp_path / "in/overview.png", np.zeros((32, 32), "u1"))
    command(main, "run", "polarization", tmp_path / "in", "--out", tmp_path / "out", "--stokes")
    assert [np.load(path)["dolp"].mean() for path in tmp_path.glob("out/stokes/*")] == pytest.approx([0.5], abs=0.01)


def test_a_jpeg_mosaic_is_not_bagged_as_raw(command, shot, tmp_path):
    write_image(tmp_path / "in/mosaic/x.jpg", shot.thermal)
    assert "JPEG" in command(main, "bag", tmp_path / "in", "--rig", "polarization", "--out", tmp_path / "bag")[2]
    assert not (tmp_path / "bag").exists()

import contextlib
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.errors import FusionError
from fusion_core.images.codecs import compress, decompress, read_image
from fusion_core.images.levels import find_window, smooth_window, to_picture
from fusion_core.images.messages import decode, image_fields

RNG = np.random.default_rng(0)
BGR = RNG.integers(0, 256, (7, 9, 3), np.uint8)
DEEP = RNG.integers(0, 65536, (7, 9), np.uint16)
ALPHA = np.full((7, 9, 1), 255, np.uint8)


def message(encoding, pixels, padding=0, height=None):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    return SimpleNamespace(
        encoding=encoding,
        height=height or pixels.shape[0],
        width=pixels.shape[1],
        step=len(rows[0]),
        is_bigendian=pixels.dtype.byteorder == ">",
        data=b"".join(rows),
    )


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(
    ("encoding", "pixels", "expected"),
    [
        ("bgr8", BGR, BGR),
        ("rgb8", BGR[..., ::-1], BGR),
        ("bgra8", np.dstack([BGR, ALPHA]), BGR),
        ("rgba8", np.dstack([BGR[..., ::-1], ALPHA]), BGR),
        ("8UC3", BGR, BGR),
        ("mono8", BGR[..., 0], BGR[..., 0]),
        ("mono16", DEEP, DEEP),
        ("mono16", DEEP.astype(">u2"), DEEP),
        ("16UC1", DEEP, DEEP),
        ("32SC1", DEEP.astype("i4"), DEEP),
        ("32FC1", DEEP.astype(">f4"), DEEP),
    ],
)
def test_each_form_decodes_to_the_clean_image(encoding, pixels, expected, padding):
    np.testing.assert_array_equal(decode(message(encoding, pixels, padding)), expected)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_keeps_red_red(pattern):
    cell = np.array([{"r": 200, "g": 100, "b": 20}[colour] for colour in pattern], np.uint8).reshape(2, 2)
    assert decode(message(f"bayer_{pattern}8", np.tile(cell, (4, 4))))[3, 3].tolist() == [20, 100, 200]


def test_yuv_forms_keep_red_red():
    y, u, v = 81, 90, 240
    forms = [
        message("yuv422", np.tile(np.array([[u, y], [v, y]], np.uint8), (4, 2, 1))),
        message("yuyv", np.tile(np.array([[y, u], [y, v]], np.uint8), (4, 2, 1))),
        message("nv12", np.array([[y] * 4] * 4 + [[u, v, u, v]] * 2, np.uint8), height=4),
    ]
    for form in forms:
        np.testing.assert_allclose(decode(form)[1, 1], [0, 0, 255], atol=2)


@pytest.mark.parametrize("image", [BGR, DEEP, DEEP.astype("f4")])
def test_our_own_messages_decode_unchanged(image):
    np.testing.assert_array_equal(decode(SimpleNamespace(data=image.tobytes(), **image_fields(image))), image)


def test_compressed_images_keep_the_depth_of_their_data():
    np.testing.assert_array_equal(decode(SimpleNamespace(format="png", data=compress(DEEP, ".png"))), DEEP)
    assert decode(SimpleNamespace(format="mono16; jpeg compressed", data=compress(BGR[..., 0], ".jpg"))).dtype == "u1"


def test_what_cannot_be_decoded_is_named():
    with pytest.raises(FusionError, match="h264"):
        decode(SimpleNamespace(encoding="h264", width=0, height=0, step=0, is_bigendian=0, data=b"1"))
    with pytest.raises(FusionError, match="cannot hold a 9x20 bgr8"):
        decode(message("bgr8", BGR, height=20))


def test_a_header_that_claims_a_huge_image_is_refused():
    png = bytearray(compress(BGR, ".png"))
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(FusionError, match="9000x9000 image is past the limit"):
        decompress(bytes(png))


SIDES = st.integers(0, 6) | st.integers(0, 2**32 - 1)


@given(
    st.sampled_from(["rgb8", "mono16", "nv12", "uyvy", "bayer_rggb8", "64FC4", "8SC3", "x"]),
    SIDES,
    SIDES,
    SIDES,
    st.binary(max_size=300),
)
def test_any_header_decodes_to_its_size_or_is_refused(encoding, width, height, step, content):
    with contextlib.suppress(FusionError):
        image = decode(
            SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=1, data=content)
        )
        assert image.shape[:2] == (height, width)


@pytest.mark.parametrize(
    "scale", [lambda k: (k * 100).astype("u2"), lambda k: (k / 0.04).astype("i4"), lambda k: k.astype("f4")]
)
def test_a_20_kelvin_scene_fills_the_grey_range_in_any_unit(scale):
    picture = to_picture(scale(np.tile(np.linspace(285, 305, 256), (64, 1))), "thermal")
    np.testing.assert_allclose(picture[0], np.arange(256), atol=3)


def test_a_flat_scene_is_not_stretched_into_noise_and_nan_is_black():
    assert to_picture(RNG.integers(30000, 30004, (40, 40), np.uint16), "thermal").std() < 6
    kelvin = np.tile(np.linspace(285, 305, 40, dtype="f4"), (40, 1))
    kelvin[0, -1] = np.nan
    assert to_picture(kelvin, "thermal")[:2, -1].tolist() == [0, 255]


def test_the_window_moves_gradually():
    assert smooth_window((0, 100), (0, 200), 1 / 30)[1] == pytest.approx(106.4, abs=0.1)
    assert find_window(np.full((4, 4, 3), 4000, np.uint16), "visible") == (0, 4095)


def test_deep_tiffs_open(tmp_path):
    tifffile.imwrite(tmp_path / "a.tiff", DEEP, compression="lzw")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tiff"), DEEP)
    cv2.imwrite(str(tmp_path / "b.tif"), BGR)
    np.testing.assert_array_equal(read_image(tmp_path / "b.tif"), BGR)


def test_radiometric_tiffs_open(data):
    image = read_image(next((data / "uav_unaligned/val/thermal").iterdir()))
    assert (image.shape, image.dtype) == ((512, 640), np.uint16)


def test_telemetry_lines_and_missing_data_do_not_widen_the_window():
    counts = np.tile(np.linspace(29000, 30000, 640).astype("u2"), (512, 1))
    marked = counts.copy()
    marked[:2], marked[100:200], marked[300:310] = RNG.integers(0, 65536, (2, 640)), 0, 65535
    assert find_window(marked, "thermal") == pytest.approx(find_window(counts, "thermal"), abs=10)

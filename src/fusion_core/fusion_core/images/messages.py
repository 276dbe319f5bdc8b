"""The one decoder of sensor_msgs images. It reads attributes only, so rclpy's and rosbags' messages both fit."""

import re
from typing import Any

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.codecs import decompress
from fusion_core.images.types import Image, check_size

# ROS names a Bayer pattern by its first cell, OpenCV by the cell one pixel in.
_BAYER = {"rggb": "BG", "bggr": "RG", "gbrg": "GR", "grbg": "GB"}


def bayer_conversion(pattern: str, to: str = "BGR") -> int:
    return int(getattr(cv2, f"COLOR_Bayer{_BAYER[pattern]}2{to}"))


_COLOUR: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
} | {f"bayer_{ros}": (1, bayer_conversion(ros)) for ros in _BAYER}
_LAYOUTS: dict[str, tuple[str, int, int | None]] = (
    {f"{name}{bits}": (f"u{bits // 8}", *layout) for name, layout in _COLOUR.items() for bits in (8, 16)}
    | dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY))
    | dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2BGR_YUYV))
    | {"nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12), "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21)}
)
_GENERIC_TYPES = {"8u": "u1", "8s": "i1", "16u": "u2", "16s": "i2", "32s": "i4", "32f": "f4", "64f": "f8"}
_GENERIC_CHANNELS = {"": "mono", "1": "mono", "3": "bgr", "4": "bgra"}


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec) * 1_000_000_000 + int(message.header.stamp.nanosec)


def bayer_pattern(message: Any) -> str:
    """Such as `rggb`, or empty."""
    found = re.match(
        rf"\s*bayer_({'|'.join(_BAYER)})", getattr(message, "format", None) or getattr(message, "encoding", ""), re.I
    )
    return found[1].lower() if found else ""


def decode(message: Any, debayer: bool = True) -> Image:
    """An Image or CompressedImage as grey or BGR at its own depth. The result may share the message's memory."""
    if hasattr(message, "format"):
        return _decode_compressed(message, debayer)
    encoding = message.encoding.lower()
    code, channels, conversion = _layout(encoding)
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height)
    planar = encoding.startswith("nv")
    if (width % 2 and (planar or channels == 2)) or (planar and height % 2):
        raise FusionError(f"{encoding} needs even sides, but the image is {width}x{height}")
    rows = height * 3 // 2 if planar else height
    kind = np.dtype((">" if message.is_bigendian else "<") + code)
    row_bytes = width * channels * kind.itemsize
    data = np.frombuffer(message.data, np.uint8)
    if step * rows != data.size and row_bytes * rows == data.size:
        step = row_bytes  # the data has no room for padding, whatever the driver wrote for `step`
    if step < row_bytes or data.size < step * (rows - 1) + row_bytes:
        raise FusionError(f"{data.size} bytes with step {step} cannot hold a {width}x{height} {encoding} image")
    strides = (step, channels * kind.itemsize, kind.itemsize)
    image = np.ndarray((rows, width, channels), kind, data, strides=strides)
    image = np.ascontiguousarray(image[..., 0] if channels == 1 else image, kind.newbyteorder("="))
    if conversion == cv2.COLOR_BGRA2BGR:
        return np.ascontiguousarray(image[..., :3])
    if pattern := bayer_pattern(message):
        return _debayer(image, pattern) if debayer else image
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _debayer(image: Image, pattern: str) -> Image:
    if min(image.shape) < 3 or image.dtype not in (np.uint8, np.uint16):
        raise FusionError(f"a {image.shape[1]}x{image.shape[0]} image of {image.dtype} cannot be debayered")
    return cv2.cvtColor(image, bayer_conversion(pattern))


def _layout(encoding: str) -> tuple[str, int, int | None]:
    if encoding in _LAYOUTS:
        return _LAYOUTS[encoding]
    generic = re.fullmatch(r"(\d+[usf])c(\d*)", encoding)
    if generic and generic[1] in _GENERIC_TYPES and generic[2] in _GENERIC_CHANNELS:
        return _GENERIC_TYPES[generic[1]], *_COLOUR[_GENERIC_CHANNELS[generic[2]]]
    raise FusionError(f"the encoding '{encoding}' is not supported; have the driver publish raw, JPEG or PNG images")


def _decode_compressed(message: Any, debayer: bool) -> Image:
    """`format` reads like `rgb8; jpeg compressed bgr8`. Depth and colour are taken from the data, except Bayer."""
    try:
        image = decompress(bytes(message.data))
    except FusionError as error:
        raise FusionError(f"a compressed image of format '{message.format}': {error}") from None
    pattern = bayer_pattern(message)
    return _debayer(image, pattern) if pattern and debayer and image.ndim == 2 else image


def image_fields(image: Image, pattern: str = "") -> dict[str, Any]:
    """The fields of a sensor_msgs/Image for a grey or BGR array, except `header` and `data`."""
    channels = 1 if image.ndim == 2 else 3
    if image.dtype in (np.uint8, np.uint16):
        kind = f"bayer_{pattern}" if pattern else "mono" if channels == 1 else "bgr"
        encoding = f"{kind}{image.itemsize * 8}"
    else:
        generic = {code: name for name, code in _GENERIC_TYPES.items()}.get(image.dtype.str[1:])
        if generic is None:
            raise FusionError(f"ROS has no encoding for images of type {image.dtype}")
        encoding = f"{generic.upper()}C{channels}"
    height, width = image.shape[:2]
    step = width * channels * image.itemsize
    return {"height": height, "width": width, "encoding": encoding, "is_bigendian": 0, "step": step}

"""From a marine_acoustic_msgs/ProjectedSonarImage to a fan. It reads attributes only, like the image decoder."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Image, check_size
from fusion_core.sonar.fan import Fan

PING = "marine_acoustic_msgs/msg/ProjectedSonarImage"
DEFINITIONS = {
    "marine_acoustic_msgs/msg/PingInfo": "float32 frequency\nfloat32 sound_speed\n"
    "float32[] tx_beamwidths\nfloat32[] rx_beamwidths",
    "marine_acoustic_msgs/msg/SonarImageData": "bool is_bigendian\nuint32 dtype\nuint32 beam_count\nuint8[] data",
    PING: "std_msgs/Header header\nPingInfo ping_info\ngeometry_msgs/Vector3[] beam_directions\n"
    "float32[] ranges\nSonarImageData image",
}
"""The wire format, for reading bags that do not carry it."""
_TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")
_RANGE_PX = 512


def decode_ping(message: Any) -> tuple[Image, Fan]:
    """Drivers write a row for each range, whatever the message's own comment says."""
    image, ranges_m = message.image, np.asarray(message.ranges, float)
    beams = len(message.beam_directions)
    check_size(beams, len(ranges_m))
    if not 0 <= image.dtype < len(_TYPES):
        raise FusionError(f"the ping has the unknown dtype {image.dtype}")
    kind, data = np.dtype((">" if image.is_bigendian else "<") + _TYPES[image.dtype]), np.frombuffer(image.data, "u1")
    if image.beam_count not in (0, beams) or data.size != beams * len(ranges_m) * kind.itemsize:
        raise FusionError(
            f"the ping has {beams} beam directions and {len(ranges_m)} ranges, "
            f"but {data.size} bytes of {kind.name} and a beam_count of {image.beam_count}"
        )
    bearings_rad = np.array([np.arctan2(-beam.y, beam.z) for beam in message.beam_directions])
    echoes = data.view(kind).reshape(len(ranges_m), beams)
    return draw_fan(echoes.astype(np.uint8 if kind == np.uint8 else np.float32), ranges_m, bearings_rad)


def draw_fan(echoes: Image, ranges_m: Array, bearings_rad: Array) -> tuple[Image, Fan]:
    """`echoes` is ranges by beams. Ranges and bearings may be uneven and in any order."""
    for name, values, limit in (("ranges", ranges_m, 1e5), ("beam directions", bearings_rad, np.pi)):
        if not (np.abs(values) <= limit).all() or np.ptp(values) < 1e-3 or (name == "ranges" and values.min() < 0):
            raise FusionError(f"the ping's {name} do not span a fan")
    fan, beam_map, range_map = _maps(np.asarray(ranges_m, float).tobytes(), np.asarray(bearings_rad, float).tobytes())
    if (bins_a_pixel := len(ranges_m) / (np.ptp(ranges_m) * fan.px_per_m)) > 1.5:
        echoes = cv2.blur(echoes, (1, round(bins_a_pixel)))
    outside = np.nan if (echoes < 0).any() else 0  # in decibels, 0 would be the loudest echo
    return cv2.remap(echoes, beam_map, range_map, cv2.INTER_LINEAR, borderValue=(outside,)), fan


@lru_cache(maxsize=2)
def _maps(packed_ranges: bytes, packed_bearings: bytes) -> tuple[Fan, Array, Array]:
    ranges_m, bearings_rad = np.frombuffer(packed_ranges), np.frombuffer(packed_bearings)
    limits = (float(bearings_rad.min()), float(bearings_rad.max())), (float(ranges_m.min()), float(ranges_m.max()))
    scale = _RANGE_PX / limits[1][1]
    outline = Fan((0, 0), scale, *limits).pixels(np.array(limits[1])[:, None], np.linspace(*limits[0], 181))
    corner, extent = outline.min((0, 1)), np.ptp(outline, axis=(0, 1))
    fan = Fan((-float(corner[0]), -float(corner[1])), scale, *limits)
    polar = fan.polar(np.stack(np.meshgrid(*(np.arange(max(np.ceil(side), 1)) + 0.5 for side in extent)), -1))
    range_map, beam_map = (
        np.interp(wanted, np.sort(known), np.argsort(known), -9, -9).astype(np.float32)
        for wanted, known in zip(polar, (ranges_m, bearings_rad), strict=True)
    )
    return fan, beam_map, range_map

"""From a sensor's own depth to the 8-bit picture that models see."""

import math

import cv2
import numpy as np

from fusion_core.images.types import Image
from fusion_core.sensors import SENSORS

Window = tuple[float, float]
"""The source values that become 0 and 255."""

FULL_8_BIT: Window = (0.0, 255.0)
SMOOTHING_S = 0.5
_PERCENTILES = (0.5, 99.9)  # people are rare and hot, so the top is clipped less
_BORDER_PX = 2  # where cameras put lines of telemetry
_LEAST_SPAN_COUNTS = 64.0
_LEAST_SPAN_DEGREES, _MOST_SPAN_DEGREES = 2.0, 100.0


def find_window(image: Image, sensor: str) -> Window:
    """8-bit frames are taken as they are. Deep thermal gets a percentile window, deep visible its bit depth."""
    if image.dtype == np.uint8:
        return FULL_8_BIT
    step = max(1, round(math.sqrt(image.size / 20_000)))
    border = _BORDER_PX if min(image.shape[:2]) > 8 * _BORDER_PX else 0
    sample = image[border : -border or None : step, border : -border or None : step].ravel()
    is_float = image.dtype.kind == "f"
    sample = sample[np.isfinite(sample)]
    if SENSORS[sensor].radiometric:  # these mark dead pixels and places with no data
        sample = sample[(sample != 0) & (sample != (np.inf if is_float else np.iinfo(image.dtype).max))]
    if not sample.size:
        return FULL_8_BIT
    peak = float(sample.max())
    if not SENSORS[sensor].radiometric:
        whites = [1.5] * is_float + [2.0**bits - 1 for bits in (8, 10, 12, 14, 16)]
        white = next((white for white in whites if peak <= white), peak)
        return 0.0, 1.0 if white == whites[0] and is_float else white
    low, high = map(float, np.percentile(sample, _PERCENTILES))
    least = _LEAST_SPAN_COUNTS
    if is_float and peak < 1000:  # degrees or kelvin, unless the whole frame is normalized to 0..1
        least = 0.01 if sample.min() >= 0 and peak <= 1 else _LEAST_SPAN_DEGREES
    margin = max(0.0, least - (high - low)) / 2
    return low - margin, high + margin


def looks_radiometric(image: Image) -> bool:
    """Deep, grey, and either in a narrow band far from zero or in degrees."""
    if image.dtype == np.uint8 or image.ndim == 3:
        return False
    low, high = find_window(image, "thermal")
    is_degrees = image.dtype.kind == "f" and _LEAST_SPAN_DEGREES <= high - low < _MOST_SPAN_DEGREES
    return is_degrees or low > 0.5 * high


def smooth_window(previous: Window, current: Window, elapsed_s: float) -> Window:
    """Follows `current` with a time constant, so that a hot object entering does not flash the picture."""
    if current[0] >= previous[1] or current[1] <= previous[0]:  # the camera changed its range or units
        return current
    share = 1 - math.exp(-elapsed_s / SMOOTHING_S)
    return previous[0] + share * (current[0] - previous[0]), previous[1] + share * (current[1] - previous[1])


def to_picture(image: Image, sensor: str, window: Window | None = None) -> Image:
    """8 bits, with the sensor's channel count. A window that runs from high to low inverts; NaN becomes black."""
    low, high = window or find_window(image, sensor)
    if image.dtype != np.uint8 or (low, high) != FULL_8_BIT:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (image.astype(np.float32) - low) * (255 / (high - low))
        image = cv2.convertScaleAbs(np.fmin(np.fmax(scaled, 0), 255))
    if SENSORS[sensor].channels == 1:
        return luminance(image)
    return as_bgr(image)


def as_bgr(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def luminance(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

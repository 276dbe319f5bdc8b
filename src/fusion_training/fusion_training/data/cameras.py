"""What other cameras and other light would make of a picture. Most effects are tables from level to level."""

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.codecs import compress, decompress
from fusion_core.images.types import Array, Image, Size, size_of

_UNIT = np.linspace(0, 1, 256)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _table(unit_levels: Array) -> Array:
    return np.asarray(np.clip(unit_levels * 255, 0, 255).round(), np.uint8)


def automatic_gain(rng: Generator, thermal: Image) -> Array:
    """A thermal camera's own gain: somewhere between a linear stretch and plateau equalization."""
    counts = np.bincount(thermal[::4, ::4].ravel(), minlength=256).astype(float)
    low, high = np.searchsorted(counts.cumsum() / counts.sum(), [0.002, rng.uniform(0.99, 0.9999)])
    stretched = np.clip((np.arange(256) - low) / max(high - low, 16), 0, 1)
    equalized = np.minimum(counts, counts.max() * log_uniform(rng, 0.03, 1)).cumsum()
    share = rng.uniform()
    black, white = rng.uniform(0, 0.2), rng.uniform(0.85, 1)
    return _table(black + (white - black) * (share * equalized / equalized[-1] + (1 - share) * stretched))


def exposure(rng: Generator, gain: float, gamma: float, channels: int = 1) -> Array:
    """Gain and gamma, with a white balance that is a little off where there is colour."""
    balance = rng.uniform(0.85, 1.15, channels) if channels > 1 else np.ones(1)
    return _table(_UNIT[:, None] ** gamma * gain * balance).reshape(256, 1, channels)


def false_tones(rng: Generator, grey: Image, channels: int) -> Image:
    """A stand-in for a sensor that was not recorded: the same edges, with unrelated tones."""
    knots = np.unique(np.percentile(grey[::4, ::4], [0, 25, 50, 75, 93, 99, 100]))
    trend = np.linspace(0.2, 0.8, len(knots))[:: rng.choice([-1, 1])]
    tones = trend + rng.normal(0, 0.15, len(knots))
    curves = [np.interp(np.arange(256), knots, tones + rng.normal(0, 0.04, len(knots))) for _ in range(channels)]
    planes = [cv2.LUT(grey, _table(curve)) for curve in curves]
    return cv2.merge(planes) if channels > 1 else planes[0]


def add_noise(rng: Generator, picture: Image, sigma: float) -> Image:
    noise = np.empty(picture.shape, np.float32)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    cv2.randn(noise.reshape(-1), np.zeros(1), np.full(1, float(sigma)))
    return cv2.add(picture, noise, dtype=cv2.CV_8U)


def smooth_noise(rng: Generator, size: Size, cells: int) -> Array:
    """About unit spread, changing over a `cells`th of the picture."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC)


def recompress(picture: Image, quality: int) -> Image:
    return decompress(compress(picture, ".jpg", quality))


def veil(picture: Image, colour: Array, transmission: Array) -> Image:
    """Scattered light of one colour takes the place of what is not transmitted."""
    scattered = cv2.add(np.zeros_like(picture), (*colour[:3].tolist(), 0))
    share = cv2.resize(transmission.astype(np.float32), size_of(picture))
    return cv2.blendLinear(picture, scattered, share, 1 - share)

"""Ge et al.'s synthetic pairs: a sonar picture made from a clear optical one, and that one made worse."""

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image
from fusion_core.models.model import Model
from fusion_training.data import cameras

_GAMMA = 1.6


def sonar_tones(optical: Image) -> Image:
    """Auto-levels, inversion and gamma: open water goes dark, and what stands in it goes bright."""
    grey = luminance(optical)
    low, high = np.percentile(grey[::4, ::4], (0.5, 99.5))
    levels = np.clip((np.arange(256) - low) / max(high - low, 1), 0, 1)
    return cv2.LUT(grey, np.asarray(255 * (1 - levels) ** _GAMMA, np.uint8))


def style_input(rng: Generator, tones: Image) -> Array:
    return np.stack([tones / np.float32(255), rng.random(tones.shape, np.float32)])


def synthesize_sonar(rng: Generator, optical: Image, style: Model) -> Image:
    rows, columns = optical.shape[:2]
    tones = np.pad(
        sonar_tones(optical), [(0, -side % style.metadata.size_multiple) for side in (rows, columns)], "edge"
    )
    return cv2.convertScaleAbs(style(style_input(rng, tones))[0, :rows, :columns], None, 255)


def _blurred_and_dark(picture: Image, sigma_px: float, gamma: float) -> Image:
    blurred = cv2.GaussianBlur(picture, (0, 0), sigma_px * max(picture.shape[:2]) / 640)
    return cv2.LUT(blurred, np.asarray(255 * np.linspace(0, 1, 256) ** gamma, np.uint8))


def vary_optical(rng: Generator, optical: Image) -> Image:
    """The random blur and gamma of the training pairs."""
    return _blurred_and_dark(optical, cameras.log_uniform(rng, 0.3, 5), cameras.log_uniform(rng, 0.8, 2.5))


def stability_test(optical: Image) -> Image:
    return _blurred_and_dark(optical, 6, 3)

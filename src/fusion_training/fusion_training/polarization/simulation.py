"""Polarization mosaics made up from colour pictures. No label is used, so DoLP gives away no object."""

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.levels import luminance
from fusion_core.images.types import Array, Image, size_of
from fusion_core.simulation.polarized import expose_mosaic
from fusion_training.data import cameras

_MATERIALS = 7


def _polarization(rng: Generator, picture: Image) -> tuple[Array, Array]:
    """Each cluster of colours is a material. Dark and smooth surfaces polarize most, as does the ground ahead."""
    size, smooth = size_of(picture), cv2.bilateralFilter(picture, 7, 25, 3)
    colours = cv2.cvtColor(smooth, cv2.COLOR_BGR2LAB).astype(np.float32) * np.array([0.4, 1, 1], np.float32)
    centres = colours.reshape(-1, 3)[rng.integers(size[0] * size[1], size=_MATERIALS)]
    nearness = 1 / (np.square(colours[..., None, :] - centres).sum(3) + 8) ** 2
    gloss, tilt = (
        nearness @ v / nearness.sum(2) for v in (rng.uniform(0.1, 1, _MATERIALS), rng.normal(0, 0.6, _MATERIALS))
    )
    grey = luminance(smooth).astype(np.float32)
    roughness = cv2.blur(np.abs(grey - cv2.blur(grey, (5, 5))), (7, 7))
    ground = np.linspace(-1, 1, size[1])[:, None].clip(0) * rng.uniform(0, 0.8)
    dolp = (gloss + ground) * rng.uniform(0.25, 0.7) * (1.1 - grey / 255) ** 2 / (1 + roughness / 4)
    return (dolp * np.exp(0.4 * cameras.smooth_noise(rng, size, 6))).clip(0, 0.9), tilt + 0.4 * cameras.smooth_noise(
        rng, size, 4
    )


def simulate_mosaic(rng: Generator, picture: Image) -> Image:
    """Twice the picture's size each way, in 12 bits, so that a cell is one of its pixels."""
    light = luminance(picture).astype(np.float32) / 255 * rng.uniform(0.55, 0.85)
    return expose_mosaic(rng, light, *_polarization(rng, picture), full_well=cameras.log_uniform(rng, 1500, 10_000))

"""Under water: a fish that both sensors see, and a tyre too far off for the camera. Axes are forward, port and up."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.camera import Camera
from fusion_core.images.types import Array, Image
from fusion_core.simulation.canvas import Canvas, Surface
from fusion_core.sonar.ping import draw_fan

SIZE, FIELD_OF_VIEW_DEG = (640, 360), 50.0
SONAR_POSITION_M = (0.0, -0.1, 0.0)
RANGES_M = np.linspace(0.7, 3.2, 400)
BEARINGS_RAD = np.radians(np.linspace(-16, 16, 128))
_RATE_HZ = 30.0
_FISH_M = 0.34
_TYRE_M, _TYRE_RADIUS_M = (2.7, -0.42), 0.14


@dataclass(frozen=True)
class Dive:
    optical: Image
    sonar: Image
    echoes: Image
    """The same ping as ranges by beams."""
    fish_m: tuple[float, float]
    """From the camera."""


def dives(count: int, seed: int = 0) -> Iterator[Dive]:
    rng = np.random.default_rng(seed)
    water, camera = _water(rng), Camera.with_field_of_view(SIZE, FIELD_OF_VIEW_DEG).intrinsics
    for number in range(count):
        time_s = number / _RATE_HZ
        ahead, port = 1.75 + 0.15 * np.sin(0.5 * time_s), 0.16 - 0.1 * np.sin(0.6 * time_s)
        layers, scale = water.copy(), camera[0] / ahead
        _draw_fish(Canvas(layers, (camera[2] - port * scale, camera[5]), (scale * _FISH_M,) * 2), time_s)
        optical = cv2.GaussianBlur(layers[..., :3], (0, 0), 0.9) + rng.normal(0, 1.5, (*SIZE[::-1], 1))
        echoes = _echoes(rng, np.subtract((ahead, port), SONAR_POSITION_M[:2]))
        fan, _ = draw_fan(echoes, RANGES_M, BEARINGS_RAD)
        yield Dive(optical.clip(0, 255).astype(np.uint8), fan, echoes, (float(ahead), float(port)))


def _water(rng: np.random.Generator) -> Image:
    depth = np.linspace(0, 1, SIZE[1])[:, None, None]
    layers = np.zeros((*SIZE[::-1], 4), np.uint8)
    layers[..., :3] = (1 - depth) * (170, 175, 70) + depth * (85, 100, 50)
    for _ in range(500):
        y = rng.uniform(270, SIZE[1])
        shade, size = rng.uniform(0.7, 1.3), rng.uniform(1, 2 + (y - 270) / 12)
        colour = int(85 * shade), int(105 * shade), int(65 * shade)
        Canvas(layers).ellipse(rng.uniform(0, SIZE[0]), y, 1.6 * size, size, Surface(colour, 0))
    return layers


def _draw_fish(canvas: Canvas, time_s: float) -> None:
    """One unit long, facing right."""
    fin, tail = Surface((80, 90, 60), 0), -0.5 + 0.02 * np.sin(7 * time_s)
    canvas.polygon([(-0.28, 0), (tail, -0.16), (tail + 0.07, 0), (tail, 0.16)], fin)
    canvas.polygon([(-0.24, -0.06), (-0.2, -0.17), (-0.05, -0.19), (0.12, -0.25), (0.2, -0.14)], fin)
    canvas.polygon([(-0.22, 0.06), (-0.16, 0.19), (-0.02, 0.13), (0.12, 0.23), (0.18, 0.12)], fin)
    along = np.linspace(0, 1, 24)
    half = 0.025 * (1 - along) + 0.17 * np.sin(np.pi * along**1.25) ** 0.85
    for share in np.linspace(1, -0.9, 16):
        level = 0.5 + 0.5 * share
        colour = int(85 + 105 * level), int(95 + 105 * level), int(65 + 95 * level)
        x = -0.33 + 0.83 * along
        canvas.polygon(
            [*zip(x, -half, strict=True), *zip(x[::-1], share * half[::-1], strict=True)], Surface(colour, 0)
        )
    canvas.stroke([(0.27, -0.08), (0.24, 0.02), (0.29, 0.11)], 0.008, fin)
    canvas.polygon([(0.22, 0.04), (0.04, 0.03), (0.1, 0.1)], Surface((120, 130, 95), 0))
    canvas.ellipse(0.38, -0.035, 0.028, 0.028, Surface((190, 200, 170), 0))
    canvas.ellipse(0.38, -0.035, 0.017, 0.017, Surface((25, 30, 20), 0))


def _echoes(rng: np.random.Generator, fish_m: Array) -> Image:
    ahead, port = (RANGES_M[:, None] * part(BEARINGS_RAD) for part in (np.cos, np.sin))
    level = 45 + 35 * np.exp(-(((RANGES_M[:, None] - 1.7) / 0.8) ** 2)) + 0 * port
    along = (port - fish_m[1]) / (0.48 * _FISH_M)
    beyond_m = ahead - fish_m[0] + 0.06 * along
    for edge_m, loudness in ((-0.045, 160), (0.045, 100)):  # its near flank and its back
        level = level + loudness * np.exp(-(((beyond_m - edge_m) / 0.014) ** 2) - along**6)
    across = np.hypot(ahead - _TYRE_M[0], port - _TYRE_M[1]) / _TYRE_RADIUS_M
    level = np.where(across < 0.75, 25, level) + 150 * np.exp(-(((across - 0.9) / 0.16) ** 2))
    speckle = cv2.GaussianBlur(rng.standard_normal(level.shape), (0, 0), 0.6)
    return np.asarray((cv2.GaussianBlur(level, (0, 0), 1) * (1 + 0.3 * speckle)).clip(1, 255), np.uint8)

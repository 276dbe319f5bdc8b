"""The street: houses and lamps on the left, an unlit park on the right where only thermal shows the walkers."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.images.types import Array, Image
from fusion_core.simulation import actors
from fusion_core.simulation.canvas import Canvas, Colour, Surface

WIDTH, HEIGHT = 640, 480
RATE_HZ = 30.0
LABELS = ("person", "bicycle", "car")
_HORIZON, _CAMERA_HEIGHT_M = 170, 6.2
_PARK_X, _KERB_Y = 370, 345
_LAMPS_X = (70, 265)


@dataclass(frozen=True)
class _Actor:
    label: str
    start_x: float
    ground_y: float
    speed_m_s: float
    colour: Colour


@dataclass(frozen=True)
class Shot:
    visible: Image
    thermal: Image
    boxes: Array
    """Index into LABELS, then left, top, right and bottom in pixels."""


def shots(count: int, seed: int = 0) -> Iterator[Shot]:
    rng = np.random.default_rng(seed)
    backdrop, light, glow = _scenery(rng)
    cast = [
        _Actor("person", 600, 286, -1.0, (30, 30, 35)),
        _Actor("person", 110, 298, 1.3, (50, 60, 200)),
        _Actor("person", 420, 304, 0.8, (35, 30, 30)),
        _Actor("person", 290, 314, -1.2, (190, 140, 60)),
        _Actor("person", 530, 318, -0.6, (30, 35, 30)),
        _Actor("car", 500, 404, -3.5, (205, 200, 195)),
        _Actor("car", 150, 462, 2.6, (50, 50, 190)),
    ]
    offsets = rng.uniform(-15, 15, len(cast))
    grain = rng.standard_normal((HEIGHT + 64, WIDTH, 4), np.float32) * np.array([2, 2, 2, 1.2], np.float32)
    for number in range(count):
        layers = backdrop.copy()
        boxes = [_draw(layers, actor, offset, number / RATE_HZ) for actor, offset in zip(cast, offsets, strict=True)]
        top = rng.integers(64)
        noise = grain[top : top + HEIGHT]
        visible = layers[..., :3] * light + glow + noise[..., :3]
        thermal = cv2.GaussianBlur(np.ascontiguousarray(layers[..., 3]), (0, 0), 1.0) + noise[..., 3]
        in_view = np.reshape([box for box in boxes if box[3] - box[1] > 8], (-1, 5))
        yield Shot(visible.clip(0, 255).astype(np.uint8), thermal.clip(0, 255).astype(np.uint8), in_view)


def _draw(layers: Image, actor: _Actor, offset: float, time_s: float) -> list[float]:
    is_person = actor.label == "person"
    half_width, height = actors.PERSON_EXTENT if is_person else actors.CAR_EXTENT
    scale = (actor.ground_y - _HORIZON) / _CAMERA_HEIGHT_M
    reach, travelled_m = half_width * scale, actor.speed_m_s * time_s
    x = (actor.start_x + offset + travelled_m * scale + reach) % (WIDTH + 2 * reach) - reach
    canvas = Canvas(layers, (x, actor.ground_y), (np.copysign(scale, actor.speed_m_s), scale))
    (actors.draw_person if is_person else actors.draw_car)(canvas, actor.colour, travelled_m)
    top = actor.ground_y - height * scale
    return [LABELS.index(actor.label), max(x - reach, 0), top, min(x + reach, WIDTH), actor.ground_y]


def _scenery(rng: np.random.Generator) -> tuple[Image, Array, Array]:
    """The still layers, the light that falls on each pixel, and what shines by itself."""
    layers, shining = np.zeros((2, HEIGHT, WIDTH, 4), np.uint8)
    canvas, lamps = Canvas(layers), Canvas(shining)
    dusk = np.linspace(0, 1, HEIGHT * 45 // 100)[:, None, None] ** 2
    shining[: len(dusk), :, :3] = (1 - dusk) * (95, 50, 35) + dusk * (80, 120, 205)
    layers[..., 3] = 14
    left = -10
    while left < _PARK_X - 40:
        right, top = left + int(rng.integers(60, 100)), int(rng.integers(50, 150))
        red, green, blue = rng.integers(110, 190, 3).tolist()
        canvas.box(left, top, right, 270, Surface((blue, green, red), int(rng.integers(58, 80))))
        lamps.box(left, top, right, 270, Surface((0, 0, 0), 0))
        for x in range(left + 10, right - 16, 22):
            for y in range(top + 12, 245, 30):
                canvas.box(x, y, x + 12, y + 16, Surface((50, 40, 35), int(rng.integers(40, 100))))
                lamps.box(x, y, x + 12, y + 16, Surface((90, 170, 215) if rng.random() < 0.3 else (0, 0, 0), 0))
        left = right + 2
    for _ in range(900):
        across, size = rng.uniform(_PARK_X - 20, WIDTH), rng.uniform(4, 13)
        leaves = across, rng.uniform(125 + 35 * np.sin(across / 27), 270), size, size * 0.8
        canvas.ellipse(*leaves, Surface((40, int(rng.integers(70, 130)), 50), int(rng.integers(42, 60))))
        lamps.ellipse(*leaves, Surface((0, 0, 0), 0))
    canvas.box(0, 270, _PARK_X, _KERB_Y, Surface((150, 150, 155), 66))
    canvas.box(_PARK_X, 270, WIDTH, _KERB_Y, Surface((50, 95, 60), 46))
    canvas.box(0, _KERB_Y, WIDTH, HEIGHT, Surface((95, 90, 90), 72))
    canvas.box(0, _KERB_Y, WIDTH, _KERB_Y + 4, Surface((200, 200, 200), 84))
    for x in range(-20, WIDTH, 110):
        canvas.box(x, 424, x + 55, 428, Surface((235, 235, 235), 62))

    rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
    shade = np.clip((columns - _PARK_X + 30) / 70, 0, 1) * np.clip((_KERB_Y + 25 - rows) / 25, 0, 1)
    light = (1 - 0.86 * shade)[..., None] * (0.36, 0.27, 0.25)
    for x in _LAMPS_X:
        canvas.stroke([(x, 342), (x, 190), (x + 16, 184)], 2, Surface((70, 70, 70), 55))
        lamps.ellipse(x + 18, 187, 6, 3, Surface((220, 255, 255), 0))
        light += np.exp(-(((columns - x - 18) / 95) ** 2) - ((rows - 355) / 85) ** 2)[..., None] * (0.3, 0.55, 0.7)
    texture = sum(cv2.GaussianBlur(rng.standard_normal((HEIGHT, WIDTH)), (0, 0), s) * s for s in (1, 4, 12))
    layers[:] = (layers * (1 + 0.08 * np.asarray(texture)[..., None])).clip(0, 255)
    glow = shining[..., :3] + 0.3 * cv2.GaussianBlur(np.ascontiguousarray(shining[..., :3]), (0, 0), 5)
    return layers, light.astype(np.float32), glow.astype(np.float32)

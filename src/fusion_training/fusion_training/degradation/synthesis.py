"""Every degradation, put on a clear BGR picture. A strength runs from 0, just noticeable, to 1, severe.

Sizes are given for a long side of 640 pixels and grow with the picture. Only the width of rain does not.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from fusion_core.images.types import Array, Image, size_of
from fusion_training.data import cameras


def _unit(picture: Image) -> float:
    return max(picture.shape[:2]) / 640


def _between(weak: float, strong: float, strength: float) -> float:
    return float(weak * (strong / weak) ** strength)


def _tint(rng: Generator, level: float, spread: float) -> Array:
    warmth = rng.normal(0, spread)
    return np.asarray(level * (1 + np.array([-warmth, rng.normal(0, spread / 3), warmth]))).clip(0, 255)


def haze(rng: Generator, picture: Image, strength: float) -> Image:
    """Koschmieder's model, over a guessed depth: ground that recedes to a horizon, or uneven fog seen from above."""
    size = (80, 60)
    rows = np.linspace(0, 1, size[1])[:, None]
    depth = (
        1 / np.clip((rows - rng.uniform(0.2, 0.55)) * 4 + 1, 1, None) if rng.random() < 0.7 else np.full((1, 1), 0.7)
    )
    depth = depth * np.exp(0.3 * cameras.smooth_noise(rng, size, 4))
    transmission = np.exp(-depth * _between(1.5, 4, strength))
    return cameras.veil(picture, _tint(rng, rng.uniform(120, 235), 0.04), transmission)


def rain_streaks(rng: Generator, picture: Image, strength: float) -> Image:
    """Layers of streaks, from many thin ones far away to a few wide ones nearby, over a slight mist."""
    (width, height), unit, slant = size_of(picture), _unit(picture), rng.normal(0, 0.22)
    length, brightness = rng.uniform(12, 45) * unit, rng.uniform(0.7, 1.1) * _between(65, 150, strength)
    streaks: Image = np.zeros((height, width), np.uint8)
    for nearness in (1, 2):
        count = int(_between(350, 1500, strength) * rng.uniform(0.7, 1.3) * unit / nearness**3)
        for level in (0.45, 0.7, 1.0):
            starts = rng.uniform(-0.05, 1.05, (count // 3, 2)) * (width, height)
            angles = slant + rng.normal(0, 0.04, len(starts))
            runs = np.column_stack([np.sin(angles), np.cos(angles)]) * rng.uniform(0.4, 1.3, (len(starts), 1))
            lines = np.stack([starts, starts + runs * length * nearness], 1).astype(np.int32)
            cv2.polylines(streaks, list(lines), False, (brightness * level,), nearness, cv2.LINE_AA)
    streaks = cv2.GaussianBlur(streaks, (0, 0), rng.uniform(0.3, 0.8), sigmaY=1.5 * unit)
    mist = rng.uniform(0, 0.3)
    misty = cv2.convertScaleAbs(picture, None, 1 - mist, mist * 150)
    return cv2.add(misty, cv2.multiply(cv2.cvtColor(streaks, cv2.COLOR_GRAY2BGR), 255 - misty // 2, scale=1 / 255))


def raindrops(rng: Generator, picture: Image, strength: float) -> Image:
    """Each drop is a small lens that shows the scene upside down, out of focus, with some sky light in it."""
    wet, unit, size = picture.copy(), _unit(picture), np.array(size_of(picture))
    radius, defocus = cameras.log_uniform(rng, 5, 26) * unit, rng.uniform(0.15, 0.6)
    sky_at, shine = rng.choice([-1, 1]), rng.uniform(0.1, 0.5)
    sky, opacity = np.percentile(picture[::16, ::16], 96), rng.uniform(0.65, 1)
    count = _between(0.05, 0.25, strength) * size.prod() / (np.pi * radius**2)
    for _ in range(int(np.clip(count, 6, 150))):
        half = np.maximum(radius * cameras.log_uniform(rng, 0.5, 1.5) * np.array([1, rng.uniform(0.9, 1.5)]), 2)
        centre = rng.uniform(0, size)
        (left, top), (right, bottom) = (np.clip(centre + s * half * 1.3, 0, size).astype(int) for s in (-1, 1))
        y, x = np.indices((bottom - top, right - left), np.float32)
        x, y = (x + float(left - centre[0])) / float(half[0]), (y + float(top - centre[1])) / float(half[1])
        distance = np.hypot(x, y) * (1 + 0.08 * np.sin(3 * np.arctan2(y, x) + rng.uniform(0, 7)))
        reach = float(half[0] * rng.uniform(0.5, 4)) * (1 + distance**2)
        maps = float(centre[0]) - x * reach, float(centre[1]) - y * reach
        seen = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        seen = cv2.blur(seen, (int(half[0] * defocus * 2) + 1,) * 2)
        glint = np.clip(rng.uniform(0.05, 0.4) + shine * sky_at * y, 0, 1)[..., None]
        rim = (1 - (0.5 - defocus) * np.minimum(distance, 1) ** 4)[..., None]
        alpha = opacity * np.clip((1 - distance) / defocus + 0.5, 0, 1)[..., None]
        patch = wet[top:bottom, left:right]
        patch[:] = patch + alpha * ((seen + glint * (sky - seen)) * rim - patch)
    return wet


def under_open_sky(rng: Generator, picture: Image) -> Image:
    """A skyline of hills and buildings, under a smooth sky by day or at dusk. Few clear photos have much sky, and
    nearly all hazy ones do."""
    (width, height), rows = size_of(picture), np.linspace(0, 1, 60)[:, None, None]
    skyline = rng.uniform(0.3, 0.65) + rng.uniform(0, 0.1) * cameras.smooth_noise(rng, (width, 1), 6)[0]
    skyline += rng.uniform(0, 0.01) * cameras.smooth_noise(rng, (width, 1), 60)[0]
    for left in rng.integers(0, width, rng.integers(0, 7)):
        skyline[left : left + int(width * cameras.log_uniform(rng, 0.01, 0.3))] = skyline[left] - rng.uniform(0, 0.3)
    zenith = _tint(rng, rng.uniform(110, 210), 0.1) * (1.15, 0.95, rng.uniform(0.4, 1))
    sky = zenith + rows / skyline.max() * (_tint(rng, rng.uniform(140, 240), 0.2) - zenith)
    clouds = sum(cameras.smooth_noise(rng, (80, 60), cells) / cells**0.6 for cells in (4, 10, 30))
    cover = np.clip(2 * clouds + rng.uniform(-1.5, 0.3), 0, 1)[..., None]
    drawn = cv2.resize(
        (sky + cover * (_tint(rng, rng.uniform(130, 250), 0.08) - sky)).clip(0, 255).astype("u1"), (width, height)
    )
    share = np.clip(skyline * height - np.arange(height)[:, None], 0, 1).astype(np.float32)
    return cv2.blendLinear(drawn, picture, share, 1 - share)


def at_high_gain(rng: Generator, night: Image) -> Image:
    """A night as a sensitive camera shows it: well exposed, with grey blacks, grain, and a glow around lamps."""
    level, black = max(float(night[::8, ::8].mean()), 4) / 255, rng.uniform(0.1, 0.3)
    gamma = rng.uniform(0.45, 0.8)
    lifted = cv2.LUT(night, cameras.exposure(rng, rng.uniform(0.28, 0.55) / level**gamma, gamma, 3))
    lamps = cv2.GaussianBlur(np.maximum(night[::8, ::8], 120) - 120, (0, 0), rng.uniform(1, 4))
    glowing = cv2.addWeighted(lifted, 1 - black, cv2.resize(lamps, size_of(night)), rng.uniform(0, 4), 255 * black)
    return cameras.add_noise(rng, glowing, rng.uniform(0, 5))


def low_light(rng: Generator, picture: Image, strength: float) -> Image:
    """Ground left black against the sky, a cast shadow over most of the view, or too little light everywhere."""
    if rng.random() < 0.35:
        gain = _between(32, 6, strength) / max(float(picture[::8, ::8].mean()), 32)
        return under_open_sky(rng, cv2.LUT(picture, cameras.exposure(rng, gain, 1, 3)))
    size, gain = (160, 120), _between(42, 7, strength) / max(float(picture[::8, ::8].mean()), 42)
    light = gain * np.exp(rng.uniform(0, 0.4) * cameras.smooth_noise(rng, size, 3))
    if rng.random() < 0.35:
        field = cameras.smooth_noise(rng, size, 3) + np.linspace(1.5, -1.5, size[1])[:, None]
        lit = (field > np.quantile(field, rng.uniform(0.68, 0.9))).astype(np.float32)
        light = np.maximum(0.7 * light, cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.4, 2)))
    toned = cv2.LUT(picture, cameras.exposure(rng, 1, rng.uniform(1, 1.4), 3))
    return cameras.add_noise(rng, cameras.veil(toned, np.zeros(3), light.clip(0, 1)), cameras.log_uniform(rng, 0.5, 6))


def blur(rng: Generator, picture: Image, strength: float) -> Image:
    """The path of a shaking or moving camera, or the disc of a lens out of focus."""
    kernel: Array
    if rng.random() < 0.35:
        radius = _between(2.6, 10, strength) * _unit(picture)
        offsets = np.arange(-np.ceil(radius), np.ceil(radius) + 1)
        kernel = np.clip(radius + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
    else:
        headings = rng.uniform(0, 7) + (rng.normal(0, 0.25, 200) * rng.choice([0, 1, 1])).cumsum()
        path = np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(0)
        path = (path - path.mean(0)) * _between(8, 36, strength) * _unit(picture) / np.ptp(path, axis=0).max()
        edge = np.ceil(np.abs(path).max()) + 1.5
        kernel = np.histogramdd(path, [np.arange(-edge, edge + 1)] * 2)[0]
        kernel = cv2.GaussianBlur(kernel, (3, 3), 0.6)
    return cameras.add_noise(rng, cv2.filter2D(picture, -1, kernel / kernel.sum()), rng.uniform(0, 2.5))


EFFECTS: dict[str, Callable[[Generator, Image, float], Image]] = {
    "clear": lambda _rng, picture, _strength: picture,
    "haze": haze,
    "rain_streaks": rain_streaks,
    "raindrops": raindrops,
    "low_light": low_light,
    "blur": blur,
}

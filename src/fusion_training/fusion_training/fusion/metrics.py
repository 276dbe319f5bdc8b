"""Fusion metrics on 8-bit luminance. docs/fusion.md states each convention."""

import cv2
import numpy as np

from fusion_core.errors import FusionError
from fusion_core.images.types import Array, Image

METRICS = ("EN", "AG", "SF", "Qabf", "VIF", "MI", "SCD", "SSIM")
_LEAST_SIDE = 41  # VIF's coarsest window must fit
_VIF_NOISE_VARIANCE = 2.0
_TINY = 1e-10


def _entropy_nats(codes: Array) -> float:
    counts = np.bincount(codes.ravel().astype(np.intp))
    shares = counts[counts > 0] / codes.size
    return float(-shares @ np.log(shares))


def entropy(image: Image) -> float:
    """In bits."""
    return _entropy_nats(image) / float(np.log(2))


def mutual_information(first: Image, second: Image) -> float:
    """In nats."""
    return _entropy_nats(first) + _entropy_nats(second) - _entropy_nats(first.astype(np.intp) << 8 | second)


def average_gradient(image: Image) -> float:
    """From central differences."""
    return float(np.hypot(*np.gradient(image.astype(float))).mean() / np.sqrt(2))


def spatial_frequency(image: Image) -> float:
    return float(np.sqrt(sum(np.square(np.diff(image.astype(float), axis=axis)).mean() for axis in (0, 1))))


def _edges(image: Image) -> tuple[Array, Array]:
    across, down = (cv2.Sobel(image, cv2.CV_64F, dx, 1 - dx, borderType=cv2.BORDER_CONSTANT) for dx in (1, 0))
    slope = np.divide(-down, across, out=np.full_like(across, np.inf), where=across != 0)
    return np.hypot(across, down), np.arctan(slope)


def edge_transfer(fused: Image, *sources: Image) -> float:
    """Qabf, by Xydeas and Petrovic (2000)."""
    fused_strength, fused_angle = _edges(fused)
    strengths, angles = np.stack([_edges(source) for source in sources], 1)
    ratio = np.minimum(strengths, fused_strength) / np.maximum(strengths, fused_strength).clip(_TINY)
    ratio = np.where(strengths == fused_strength, strengths, ratio)  # as the reference code in circulation has it
    likeness = 1 - np.abs(angles - fused_angle) * 2 / np.pi
    kept = 0.9994 * 0.9879 / (1 + np.exp(15 * (0.5 - ratio))) / (1 + np.exp(22 * (0.8 - likeness)))
    return float((kept * strengths).sum() / max(strengths.sum(), _TINY))


def _local_mean(image: Array, window: int) -> Array:
    margin = window // 2
    return cv2.GaussianBlur(image, (window, window), window / 5)[margin:-margin, margin:-margin]


def information_fidelity(source: Image, fused: Image) -> float:
    """VIF in the pixel domain, by Sheikh and Bovik (2006)."""
    x, y = source.astype(float), fused.astype(float)
    passed = offered = 0.0
    for scale, window in enumerate((17, 9, 5, 3)):
        if scale:
            x, y = _local_mean(x, window)[::2, ::2].copy(), _local_mean(y, window)[::2, ::2].copy()
        mean_x, mean_y, xx, yy, xy = (_local_mean(moment, window) for moment in (x, y, x * x, y * y, x * y))
        var_x, var_y, covariance = (xx - mean_x**2).clip(0), (yy - mean_y**2).clip(0), xy - mean_x * mean_y
        gain = (covariance / (var_x + _TINY)).clip(0) * (np.minimum(var_x, var_y) >= _TINY)
        distortion = (var_y - gain * covariance).clip(_TINY)
        passed += np.log1p(gain**2 * var_x / (distortion + _VIF_NOISE_VARIANCE)).sum()
        offered += np.log1p(var_x / _VIF_NOISE_VARIANCE).sum()
    return passed / max(offered, _TINY)


def structural_similarity(source: Image, fused: Image) -> float:
    """SSIM, by Wang et al. (2004), in an 11-pixel Gaussian window."""
    x, y = source.astype(float), fused.astype(float)
    mean_x, mean_y, squares, xy = (cv2.GaussianBlur(m, (11, 11), 1.5)[5:-5, 5:-5] for m in (x, y, x * x + y * y, x * y))
    product, powers, level, noise = mean_x * mean_y, mean_x**2 + mean_y**2, 2.55**2, 7.65**2
    return float(
        ((2 * product + level) / (powers + level) * (2 * (xy - product) + noise) / (squares - powers + noise)).mean()
    )


def _correlation(first: Array, second: Array) -> float:
    spread = first.std() * second.std()
    return float(((first - first.mean()) * (second - second.mean())).mean() / spread) if spread else 0.0


def score(fused: Image, visible: Image, thermal: Image) -> dict[str, float]:
    """VIF, MI and SCD are sums over the two sources, and SSIM is their mean."""
    if not fused.shape == visible.shape == thermal.shape or min(fused.shape) < _LEAST_SIDE:
        shapes = ", ".join(f"{image.shape[1]}x{image.shape[0]}" for image in (fused, visible, thermal))
        raise FusionError(
            f"fused, visible and thermal must share one size of {_LEAST_SIDE} pixels or more, not {shapes}"
        )
    signed = fused.astype(float)
    return {
        "EN": entropy(fused),
        "AG": average_gradient(fused),
        "SF": spatial_frequency(fused),
        "Qabf": edge_transfer(fused, visible, thermal),
        "VIF": information_fidelity(visible, fused) + information_fidelity(thermal, fused),
        "MI": mutual_information(fused, visible) + mutual_information(fused, thermal),
        "SCD": _correlation(signed - visible, thermal) + _correlation(signed - thermal, visible),
        "SSIM": (structural_similarity(visible, fused) + structural_similarity(thermal, fused)) / 2,
    }


def flicker(before: Array, after: Array) -> float:
    """Change between two frames that neither source explains, in grey levels averaged over 16-pixel blocks.

    Each argument stacks fused, visible and thermal. A block may change by the sum of its sources' changes.
    """
    height, width = before.shape[1:]
    change = (after.astype(np.float32) - before).transpose(1, 2, 0)
    fused, *sources = cv2.split(np.abs(cv2.resize(change, (width // 16, height // 16), interpolation=cv2.INTER_AREA)))
    return float((fused - sum(sources)).clip(0).mean())

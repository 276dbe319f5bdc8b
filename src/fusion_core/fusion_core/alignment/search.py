"""The coarse search: every scale and small rotation, with all shifts at once by Fourier correlation."""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.alignment.structure import edge_field, shrink
from fusion_core.camera import resizing
from fusion_core.images.types import Array, Image, size_of

VIEW_RATIOS = np.geomspace(0.25, 2.8, 50)
"""The width of the thermal field of view over the visible one's."""
ROTATIONS_DEG = (-5.0, -2.5, 0.0, 2.5, 5.0)
_WORKING_SIDE = 150
_LEAST_OVERLAP = 0.45
"""Of the smaller view."""


def candidates(pairs: Sequence[tuple[Image, Image]], count: int) -> list[Array]:
    """The likeliest maps from thermal to visible pixels for (visible, thermal) grey pairs, best first."""
    best = [_best_at_ratio(pairs, ratio) for ratio in VIEW_RATIOS]
    scores = np.array([score for score, _ in best])
    padded = np.pad(scores, 1, constant_values=-np.inf)
    peaks = np.flatnonzero((scores >= padded[:-2]) & (scores >= padded[2:]))
    return [best[index][1] for index in peaks[np.argsort(-scores[peaks])][:count]]


def _best_at_ratio(pairs: Sequence[tuple[Image, Image]], ratio: float) -> tuple[float, Array]:
    sources = [size_of(picture) for picture in pairs[0]]
    width = _WORKING_SIDE * sources[0][0] / max(sources[0])
    widths = width / np.sqrt(ratio), width * np.sqrt(ratio)
    sizes = [(max(8, round(w)), max(8, round(w * s[1] / s[0]))) for w, s in zip(widths, sources, strict=True)]
    visible_size, thermal_size = sizes
    columns, rows = (cv2.getOptimalDFTSize(max(sides) + min(sides) * 6 // 10) for sides in zip(*sizes, strict=True))

    def spectrum(field: Array) -> Array:
        padded = np.zeros((rows, columns, 2), np.float32)
        padded[: field.shape[0], : field.shape[1]] = field
        return cv2.dft(padded)

    shifts, overlaps = [], []
    for period, visible_side, thermal_side in zip((columns, rows), visible_size, thermal_size, strict=True):
        middle = (visible_side - thermal_side) // 2
        shifts.append((np.arange(period) - middle + period // 2) % period + middle - period // 2)
        overlaps.append((np.minimum(visible_side, shifts[-1] + thermal_side) - np.maximum(0, shifts[-1])).clip(0))
    overlap = np.outer(overlaps[1], overlaps[0])
    weights = (overlap >= _LEAST_OVERLAP * overlap.max()) / np.sqrt(np.maximum(overlap, 1), dtype=np.float32)

    visible_spectra = [spectrum(edge_field(shrink(visible, visible_size))) for visible, _ in pairs]
    thermal_fields = [edge_field(shrink(thermal, thermal_size)) for _, thermal in pairs]
    found = []
    for angle in ROTATIONS_DEG:
        turn = cv2.getRotationMatrix2D((thermal_size[0] / 2, thermal_size[1] / 2), angle, 1)
        total = np.zeros((rows, columns, 2), np.float32)
        for visible, field in zip(visible_spectra, thermal_fields, strict=True):
            total += cv2.mulSpectrums(visible, spectrum(cv2.warpAffine(field, turn, thermal_size)), 0, conjB=True)
        surface = cv2.idft(total, flags=cv2.DFT_SCALE)[..., 0] * weights
        row, column = np.unravel_index(surface.argmax(), surface.shape)
        moved = np.vstack([turn, [0, 0, 1]])
        moved[:2, 2] += shifts[0][column], shifts[1][row]
        homography = resizing(visible_size, sources[0]) @ moved @ resizing(sources[1], thermal_size)
        found.append((float(surface[row, column]), homography))
    return max(found, key=lambda candidate: candidate[0])

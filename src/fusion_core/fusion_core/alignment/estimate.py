"""Estimating an alignment from ordinary pairs, with no calibration target."""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.alignment.file import Alignment
from fusion_core.alignment.refine import refine
from fusion_core.alignment.search import candidates
from fusion_core.alignment.structure import shrink
from fusion_core.alignment.warp import Warp
from fusion_core.camera import resizing
from fusion_core.errors import FusionError
from fusion_core.frames import Frame
from fusion_core.images.levels import luminance, to_picture
from fusion_core.images.types import Image, size_of

Pair = tuple[Frame, Frame]
"""Visible, thermal."""

LEAST_AGREEMENT = 0.4
_CANDIDATES = 4
_MOST_SEARCHED_PAIRS = 6
_LARGEST_SIDE, _SEARCH_SIDE = 1920, 480
_COARSE_SIDE, _FINE_SIDE = 270, 480
_LENS_TOLERANCE_PX = 6.0
"""Uncorrected lenses leave a few pixels that no homography removes. The last fit spreads them over the picture."""


def estimate(pairs: Sequence[Pair]) -> tuple[Alignment, float]:
    """The alignment, and the share of blocks that agree with it. Raises FusionError when it is unsure."""
    visible, thermal = pairs[0]
    if len({(v.size, t.size, v.camera, t.camera) for v, t in pairs}) > 1:
        raise FusionError("the frames of one sensor differ in size or CameraInfo, so no one alignment serves them")
    greys = [(_ideal_grey(v, "visible"), _ideal_grey(t, "thermal")) for v, t in pairs]
    small = [(_bounded(v, _SEARCH_SIDE), _bounded(t, _SEARCH_SIDE)) for v, t in greys]
    searched = small[:: -(-len(small) // _MOST_SEARCHED_PAIRS)]

    def rescaled(homography: Image, source: Sequence[tuple[int, int]], target: Sequence[tuple[int, int]]) -> Image:
        return np.asarray(resizing(source[0], target[0]) @ homography @ resizing(target[1], source[1]))

    small_sizes, sizes = ([size_of(picture) for picture in pair] for pair in (small[0], greys[0]))
    guesses = [rescaled(guess, small_sizes, sizes) for guess in candidates(searched, _CANDIDATES)]
    fit = max((refine(greys, guess, _COARSE_SIDE) for guess in guesses), key=lambda fit: fit.agreement)
    fit = refine(greys, fit.homography, _COARSE_SIDE)
    if fit.agreement < LEAST_AGREEMENT:
        raise FusionError(
            f"the alignment is unsure: {fit.agreement:.0%} of the picture agrees with the best guess, and "
            f"{LEAST_AGREEMENT:.0%} is needed. Use more pairs, of lit and distant scenes with edges, or pick points"
        )
    homography = fit.homography
    for _ in range(2):
        homography = refine(greys, homography, _FINE_SIDE, _LENS_TOLERANCE_PX).homography
    return Alignment.between(rescaled(homography, sizes, (visible.size, thermal.size)), visible, thermal), fit.agreement


def _bounded(grey: Image, side: int) -> Image:
    scale = side / max(grey.shape)
    return (
        grey
        if scale >= 1
        else shrink(grey, (max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale))))
    )


def _ideal_grey(frame: Frame, sensor: str) -> Image:
    grey = luminance(to_picture(frame.image, sensor, frame.window))
    if frame.camera and frame.camera.distortion:
        grey = Warp(tuple(np.eye(3).ravel()), frame.size, frame.size, source_camera=frame.camera).apply(grey)
    return _bounded(grey, _LARGEST_SIDE)


def overlay(pair: Pair, alignment: Alignment) -> Image:
    """A picture to judge by: thermal edges in magenta over the visible frame, beside a chequerboard of the two."""
    visible, thermal = (to_picture(f.image, s, f.window) for f, s in zip(pair, ("visible", "thermal"), strict=True))
    warp = alignment.warp(*pair)
    warped, inside = warp.apply(cv2.normalize(thermal, thermal.copy(), 0, 255, cv2.NORM_MINMAX)), warp.coverage > 0
    smooth = cv2.GaussianBlur(warped, (0, 0), max(1.0, max(warped.shape) / 900))
    strong = float(np.percentile(sum(np.abs(cv2.Sobel(smooth, cv2.CV_32F, *d)) for d in ((1, 0), (0, 1)))[inside], 93))  # type: ignore[index]
    edges, board = visible.copy(), visible.copy()
    edges[(cv2.Canny(smooth, strong / 2, strong) > 0) & inside] = (255, 0, 255)
    rows, columns = np.indices(warped.shape) // (max(warped.shape) // 16 + 1)
    squares = ((rows + columns) % 2 == 0) & inside
    board[squares] = warped[squares, None]
    return np.hstack([edges, board])

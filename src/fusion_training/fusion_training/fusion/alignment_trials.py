"""How well `fusion align` recovers known warps of aligned pairs."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from fusion_core.alignment.estimate import estimate
from fusion_core.alignment.warp import transform
from fusion_core.errors import FusionError
from fusion_core.frames import Frame
from fusion_core.images.types import Array
from fusion_training.data.cameras import log_uniform
from fusion_training.data.layout import Example

SIZE = (640, 480)
_GRID = np.stack(np.meshgrid(*(np.linspace(0, side - 1, 32) for side in SIZE)), -1).reshape(-1, 2)


def known_warp(rng: np.random.Generator) -> Array:
    """From visible to warped thermal pixels: scale 0.4 to 1.5, rotation to 5 degrees, shifts to 15%."""
    matrix: Array = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), rng.uniform(-5, 5), log_uniform(rng, 0.4, 1.5))
    matrix[:, 2] += rng.uniform(-0.15, 0.15, 2) * SIZE
    return np.vstack([matrix, [0, 0, 1]])


def trials(examples: Sequence[Example], count: int, seed: int = 0) -> Iterator[dict[str, float] | None]:
    """Mean errors in visible pixels over the part that both see; None for a refusal.

    `error_px` takes the pairs to be perfectly aligned. `own_offset_px` is how far the estimate on the unwarped
    pairs is from that, and `error_from_own_px` is the error once that offset is allowed for.
    """
    pairs = [[cv2.resize(picture, SIZE) for picture in example.pictures().values()] for example in examples]
    own = np.array(estimate([(Frame(visible), Frame(thermal)) for visible, thermal in pairs])[0].homography)
    rng = np.random.default_rng(seed)
    for _ in range(count):
        warp = known_warp(rng)
        try:
            found, _ = estimate([(Frame(v), Frame(cv2.warpPerspective(t, warp, SIZE))) for v, t in pairs])
        except FusionError:
            yield None
            continue
        warped = transform(warp, _GRID)
        seen = ((warped >= 0) & (warped < SIZE)).all(1)
        placed, truth, own_truth = (
            transform(np.array(found.homography), warped[seen]),
            _GRID[seen],
            transform(own, _GRID[seen]),
        )
        gaps = {"error_px": placed - truth, "own_offset_px": own_truth - truth, "error_from_own_px": placed - own_truth}
        yield {name: float(np.linalg.norm(gap, axis=1).mean()) for name, gap in gaps.items()}

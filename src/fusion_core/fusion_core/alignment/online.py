"""Estimating a missing alignment from the frames as they come."""

import threading
from collections import deque

from fusion_core.alignment.estimate import Pair, estimate
from fusion_core.alignment.file import Alignment
from fusion_core.errors import FusionError
from fusion_core.frames import Frame

_PAIRS = 6
_FIRST_SPACING, _WIDEST_SPACING = 5, 160
"""In frames. It doubles after each failure, so that a dark flight does not spend a core on trying."""


class OnlineAligner:
    """Tries on the first pair, and again on each new six. The first success on six pairs is final."""

    def __init__(self, background: bool) -> None:
        self._background = background
        self._busy = threading.Lock()
        self._attempt: _Attempt | None = None

    def __call__(self, visible: Frame, thermal: Frame) -> Alignment:
        """The best alignment so far. Raises FusionError, saying why, while there is none."""
        sizes, cameras = (visible.size, thermal.size), (visible.camera, thermal.camera)
        if self._attempt is None or (self._attempt.sizes, self._attempt.cameras) != (sizes, cameras):
            self._attempt = _Attempt(sizes, cameras)
        attempt = self._attempt
        attempt.offer((visible, thermal))
        if attempt.due and not attempt.final and self._busy.acquire(blocking=False):
            attempt.due = False
            arguments = attempt, list(attempt.pairs)
            if self._background:
                threading.Thread(target=self._estimate, args=arguments, name="alignment").start()
            else:
                self._estimate(*arguments)
        if attempt.alignment is None:
            named = " and ".join(f"{width}x{height}" for width, height in sizes)
            raise FusionError(
                f"visible and thermal frames are {named} and there is no alignment file; {attempt.reason}"
            )
        return attempt.alignment

    def _estimate(self, attempt: "_Attempt", pairs: list[Pair]) -> None:
        try:
            attempt.alignment, _ = estimate(pairs)
            attempt.final = len(pairs) == _PAIRS
        except FusionError:
            attempt.reason = "the frames so far were too unclear to estimate one, and `fusion align` can make it"
            if len(pairs) == _PAIRS:
                attempt.spacing = min(2 * attempt.spacing, _WIDEST_SPACING)
        finally:
            self._busy.release()


class _Attempt:
    """The search for one pair of frame sizes and lenses."""

    def __init__(self, sizes: tuple[tuple[int, int], ...], cameras: object) -> None:
        self.sizes, self.cameras = sizes, cameras
        self.pairs: deque[Pair] = deque(maxlen=_PAIRS)
        self.alignment: Alignment | None = None
        self.reason = "one is being estimated"
        self.final = self.due = False
        self.spacing = _FIRST_SPACING
        self._skip = self._taken = 0

    def offer(self, pair: Pair) -> None:
        """Keeps the pair if it is far enough from the last."""
        self._skip -= 1
        if self.final or self._skip > 0:
            return
        self.pairs.append(pair)
        self._skip, self._taken = self.spacing, self._taken + 1
        self.due |= self._taken == 1 or self._taken % _PAIRS == 0

"""Which statuses are worth a line in the log."""

import re
from collections.abc import Iterator, Sequence

from fusion_core.health.status import OK, Status

_CALM_ROUNDS = 3
_MOST_CAUSES = 100


class Announcer:
    """A fault is announced once, whatever numbers it has, and again if it returns after its part had recovered."""

    def __init__(self) -> None:
        self._causes: dict[str, set[str]] = {}
        self._calm: dict[str, int] = {}

    def __call__(self, statuses: Sequence[Status]) -> Iterator[Status]:
        """Give it all statuses, about once a second. Out come new faults, and the status of each recovered part."""
        given = {status.part for status in statuses}
        gone = [Status(part, OK, "no fault") for part in self._causes if part not in given]
        for status in (*statuses, *gone):
            causes = self._causes.setdefault(status.part, set())
            self._calm[status.part] = self._calm.get(status.part, 0) + 1 if status.level == OK else 0
            cause = re.sub(r"(?<![\w/])-?\d[\d.,x]*", "", status.message)
            if status.is_fault and cause not in causes and len(causes) < _MOST_CAUSES:
                causes.add(cause)
                yield status
            elif causes and self._calm[status.part] >= _CALM_ROUNDS:
                causes.clear()
                yield status

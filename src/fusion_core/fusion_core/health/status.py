"""One line of diagnostics."""

from collections.abc import Mapping
from typing import NamedTuple

OK, WARN, ERROR = 0, 1, 2


class Status(NamedTuple):
    part: str
    level: int
    message: str
    values: Mapping[str, object] = {}

    @property
    def is_fault(self) -> bool:
        return self.level != OK and self.message != "waiting"

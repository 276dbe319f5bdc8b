"""The rig file's `polarization` section."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator

from fusion_core.settings import Settings

Layout = tuple[int, int, int, int]
SONY_LAYOUT: Layout = (90, 45, 135, 0)


class PolarizationSettings(Settings):
    layout: Layout = SONY_LAYOUT
    """The polarizers' angles in a 2x2 cell, row by row."""
    white_level: float | None = Field(None, ge=1e-3, le=1e9)
    """The value of a saturated pixel. Unset, it is that of 8, 12 or 16 bits."""
    colour: Literal["auto", "mono", "rggb", "bggr", "grbg", "gbrg"] = "auto"
    """The colour filter over the cells. `auto` goes by the encoding, or else by the picture."""

    @field_validator("layout", mode="before")
    @classmethod
    def _read_layout(cls, written: Any) -> list[int]:
        """Flat, as two rows, or as text."""
        angles = [int(number) for number in re.findall(r"-?\d+", str(written))]
        if sorted(angles) != [0, 45, 90, 135]:
            raise ValueError("must hold 0, 45, 90 and 135 once each, as in [[90, 45], [135, 0]]")
        return angles

"""The kinds of sensor that a rig can name, and which of them go together."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

SensorName = Literal[
    "visible", "thermal", "optical", "sonar", "mosaic", "angle_0", "angle_45", "angle_90", "angle_135", "s0", "dolp"
]
PictureName = Literal["visible", "thermal", "optical", "sonar", "s0", "dolp", "fused"]
"""What a model can take."""
FUSED = "fused"
ANGLES = {f"angle_{degrees}": degrees for degrees in (0, 45, 90, 135)}
STOKES_PICTURES = ("s0", "dolp")


@dataclass(frozen=True)
class SensorKind:
    channels: int
    """Of the 8-bit picture that models see: 3 for BGR, 1 for grey."""
    radiometric: bool = False
    """Whether deep frames hold a narrow band of values, and colour can only be a palette."""


SENSORS: dict[str, SensorKind] = {
    **dict.fromkeys(("visible", "optical", FUSED), SensorKind(channels=3)),
    **dict.fromkeys(("thermal", "sonar"), SensorKind(channels=1, radiometric=True)),
    **dict.fromkeys(("mosaic", *ANGLES, *STOKES_PICTURES), SensorKind(channels=1)),
}

FORMS: dict[str, tuple[tuple[str, ...], ...]] = {
    "uav": (("visible", "thermal"),),
    "underwater": (("optical", "sonar"),),
    "polarization": (("mosaic",), tuple(ANGLES), STOKES_PICTURES),
}
"""Each family of rigs, with the sets of sensors that can feed it. A rig has all or some of one set, in this order."""


def family_of(sensors: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """The family and the form that hold all of `sensors`."""
    names = set(sensors)
    for family, forms in FORMS.items():
        for form in forms:
            if names <= set(form):
                return family, form
    choices = "; ".join(", ".join(form) for forms in FORMS.values() for form in forms)
    raise ValueError(f"{', '.join(sorted(names))} do not make a rig; take them from one of: {choices}")

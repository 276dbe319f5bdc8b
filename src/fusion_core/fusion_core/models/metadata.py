"""What a model file says about itself."""

from typing import Any, Literal

from pydantic import Field

from fusion_core.settings import Settings

FORMAT_VERSION = 1
METADATA_KEY = "fusion"
"""The ONNX metadata property that holds `Metadata` as JSON."""

BoxLayout = Literal["anchors", "rows", "shares"]
"""A detector's output. `anchors`: (4 + classes, N), centres and sizes in pixels. `rows`: (N, 6), corners in pixels,
score and class. `shares`: (N, 6), centres and sizes as shares of the input, score and class."""


class Metadata(Settings):
    format_version: int = FORMAT_VERSION
    task: str
    sensors: list[str] = Field(min_length=1)
    """In the order of the input's channels. `fused` is the fusion stage's picture."""
    preprocessing: Literal["standardized", "unit_luminance", "unit_rgb", "overview", "overview_and_details"]
    input_side: int | None = Field(None, ge=32, le=8192)
    """The long side that images are scaled to; None runs at the source's size."""
    size_multiple: int = Field(1, ge=1, le=256)
    """The input is padded until both sides are multiples of this."""
    labels: list[str] = []
    box_layout: BoxLayout = "anchors"
    min_score: float = Field(0.25, ge=0, le=1)
    training_data: list[str] = []
    licence: str = "AGPL-3.0-only"
    training: dict[str, Any] = {}
    """The recipe, steps, seconds and hardware of the run that made the model."""

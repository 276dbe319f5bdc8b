"""What all stages share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from fusion_core.errors import FusionError
from fusion_core.frames import FrameSet
from fusion_core.models.model import Model
from fusion_core.sensors import SENSORS
from fusion_core.settings import Settings

Result = TypeVar("Result")


class StageSettings(Settings):
    model: str = ""
    """A shipped model's name or the path of an ONNX file; empty follows the rig's `model`."""


class Stage(ABC, Generic[Result]):
    def __init__(self, *models: Model) -> None:
        self.models = models

    @property
    def model(self) -> Model:
        return self.models[0]

    def __call__(self, frames: FrameSet) -> Result:
        """Runs once for each frame set, so that another stage may ask for the result too."""
        return frames.shared(self, lambda: self._process(frames))

    @abstractmethod
    def _process(self, frames: FrameSet) -> Result: ...

    def _refuse_unless(self, fits: bool, needed: str) -> None:
        if not fits:
            raise FusionError(f"{self.model.path} does not fit this stage, which needs {needed}")

    def _check_sensors(self, rig_sensors: Sequence[str]) -> None:
        wanted = self.model.metadata.sensors
        self._refuse_unless(
            bool(set(wanted) & set(rig_sensors)) and set(wanted) <= {*SENSORS, *rig_sensors},
            f"a model for {list(rig_sensors)}, not {wanted}",
        )

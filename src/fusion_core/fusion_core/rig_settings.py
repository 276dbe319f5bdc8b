"""The rig file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, field_validator, model_validator

from fusion_core.errors import FusionError
from fusion_core.models.catalogue import shipped_models
from fusion_core.models.model import Device
from fusion_core.pairing import PairingSettings
from fusion_core.polarization.settings import PolarizationSettings
from fusion_core.sensors import STOKES_PICTURES, SensorName, family_of
from fusion_core.settings import Settings, read_yaml, suggest, validate, with_overrides
from fusion_core.sonar.settings import SonarSettings
from fusion_core.stages.degradation import DegradationSettings
from fusion_core.stages.detector import DetectorSettings
from fusion_core.stages.stage import StageSettings

CONFIG = Path(__file__).parent / "config"
STAGES = ("fusion", "detector", "degradation")


class SensorSettings(Settings):
    topic: str = ""
    """The image topic; empty means SENSOR/image_raw. Its /compressed form and camera_info are found beside it."""
    offset_s: float = Field(0.0, ge=-1e10, le=1e10)
    """Added to this sensor's times before pairing. Headers are not changed."""
    black_hot: bool = False
    """The camera draws hot things dark, so its picture is inverted."""
    field_of_view_deg: float | None = Field(None, ge=1, le=170)
    """From the left edge to the right, for a camera that has no camera_info."""


class AlignmentSettings(Settings):
    file: str = ""
    """An alignment file from `fusion align`."""
    fallback: Literal["visible", "thermal"] = "visible"
    """The sensor to run on while frames of different sizes have no alignment."""


class RigSettings(Settings):
    format_version: Literal[1] = 1
    sensors: dict[str, SensorSettings] = Field(min_length=1)
    synchronizer: PairingSettings = PairingSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    polarization: PolarizationSettings = PolarizationSettings()
    sonar: SonarSettings = SonarSettings()
    model: Literal["fast", "paper"] = "fast"
    """Which shipped models to use. A stage that has no `paper` model keeps its `fast` one."""
    device: Device = "auto"
    """Where models run. `auto` takes CUDA if ONNX Runtime has it, else the CPU."""
    int8: bool = True
    """On a CPU, take a shipped model's 8-bit form where it has one."""
    threads: int = Field(1, ge=1, le=256)
    """Threads for each model."""
    fusion: StageSettings = StageSettings()
    detector: DetectorSettings = DetectorSettings()
    degradation: DegradationSettings = DegradationSettings()

    @field_validator("sensors", mode="before")
    @classmethod
    def _name_misspelt_sensors(cls, sensors: Any) -> Any:
        for name in sensors if isinstance(sensors, Mapping) else ():
            if name not in get_args(SensorName):
                raise ValueError(f"unknown sensor '{name}'; {suggest(str(name), get_args(SensorName))}")
        return sensors

    @model_validator(mode="after")
    def _check_sensors(self) -> "RigSettings":
        main = next(sensor for sensor in family_of(self.sensors)[1] if sensor in self.sensors)
        if next(iter(self.sensors)) != main:
            raise ValueError(f"sensors: list `{main}` first, because it is the main camera")
        if len(set(self.topics.values())) < len(self.sensors):
            raise ValueError("sensors: two sensors have the same topic")
        return self

    @property
    def sensor_names(self) -> list[str]:
        return list(self.sensors)

    @property
    def family(self) -> str:
        return family_of(self.sensors)[0]

    @property
    def picture_names(self) -> list[str]:
        """What the rig's models can be given."""
        return list(STOKES_PICTURES) if self.family == "polarization" else self.sensor_names

    @property
    def stages(self) -> list[str]:
        """Degradation is judged on a visible camera alone."""
        return [stage for stage in STAGES if stage != "degradation" or "visible" in self.sensors]

    @property
    def offsets_s(self) -> dict[str, float]:
        return {name: sensor.offset_s for name, sensor in self.sensors.items()}

    @property
    def topics(self) -> dict[str, str]:
        return {name: sensor.topic or f"{name}/image_raw" for name, sensor in self.sensors.items()}

    def changed(self, overrides: Mapping[str, Any], origin: str = "settings") -> "RigSettings":
        """A validated copy with dotted keys such as `detector.min_score` set."""
        return validate(RigSettings, with_overrides(self.model_dump(), overrides), origin)


def info_topic(image_topic: str) -> str:
    """The camera_info beside an image topic, as image_transport names it."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


def load_rig(name_or_path: str | Path) -> RigSettings:
    """A shipped rig by name, or a YAML file. Paths inside the file are relative to it."""
    shipped = {path.stem: path for path in CONFIG.glob("*.yaml")}
    path = shipped.get(str(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise FusionError(
            f"the rig '{name_or_path}' is neither a file nor shipped; {suggest(str(name_or_path), shipped)}"
        )
    settings = validate(RigSettings, read_yaml(path), path)
    paths = {"alignment.file": settings.alignment.file} | {f"{s}.model": getattr(settings, s).model for s in STAGES}
    paths["detector.sonar_model"] = settings.detector.sonar_model
    names = {"", *(name for stage in STAGES for name in shipped_models(stage))}
    named = {key: Path(value).expanduser() for key, value in paths.items() if value not in names}
    return settings.changed({key: str(path.parent.absolute() / value) for key, value in named.items()})

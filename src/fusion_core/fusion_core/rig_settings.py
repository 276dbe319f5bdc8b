"""The rig file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from fusion_core.errors import FusionError
from fusion_core.models.model import Device
from fusion_core.pairing import PairingSettings
from fusion_core.sensors import SensorName
from fusion_core.settings import Settings, read_yaml, suggest, validate, with_overrides
from fusion_core.stages.detector import DetectorSettings
from fusion_core.stages.stage import StageSettings

CONFIG = Path(__file__).parent / "config"
STAGES = ("fusion", "detector")


class SensorSettings(Settings):
    topic: str = ""
    """The image topic; empty means SENSOR/image_raw. Its /compressed form and camera_info are found beside it."""
    offset_s: float = Field(0.0, ge=-1e10, le=1e10)
    """Added to this sensor's times before pairing. Headers are not changed."""
    black_hot: bool = False
    """The camera draws hot things dark, so its picture is inverted."""


class AlignmentSettings(Settings):
    file: str = ""
    """An alignment file from `fusion align`."""
    fallback: SensorName = "visible"
    """The sensor to run on while frames of different sizes have no alignment."""


class RigSettings(Settings):
    format_version: Literal[1] = 1
    sensors: dict[SensorName, SensorSettings] = Field(min_length=1)
    synchronizer: PairingSettings = PairingSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    model: Literal["fast", "paper"] = "fast"
    """Which shipped models to use. A stage that has no `paper` model keeps its `fast` one."""
    device: Device = "auto"
    """Where models run. `auto` takes CUDA if ONNX Runtime has it, else the CPU."""
    threads: int = Field(1, ge=1, le=256)
    """Threads for each model."""
    fusion: StageSettings = StageSettings()
    detector: DetectorSettings = DetectorSettings()

    @model_validator(mode="after")
    def _check_sensors(self) -> "RigSettings":
        if len(self.sensors) > 1 and next(iter(self.sensors)) != "visible":
            raise ValueError("sensors: list `visible` first, because thermal is aligned onto it")
        if len(set(self.topics.values())) < len(self.sensors):
            raise ValueError("sensors: two sensors have the same topic")
        return self

    @property
    def sensor_names(self) -> list[str]:
        return list(self.sensors)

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
    named = {key: Path(value).expanduser() for key, value in paths.items() if value not in ("", "fast", "paper")}
    return settings.changed({key: str(path.parent.absolute() / value) for key, value in named.items()})

"""The settings of a detector's training run."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from fusion_core.sensors import SENSORS, PictureName
from fusion_core.settings import Settings
from fusion_training.recipe import Chance, Recipe, Side, Source


class LabelledSource(Source):
    weight: PositiveFloat = 1.0
    """Its share of the samples, relative to the other sources."""
    aerial: bool = False
    """Seen from above, so that crops may be turned upside down."""
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.6, 1.6)
    """Range of scales, where 1 is the scale that the model runs at."""
    backdrop: bool = False
    """Unlabelled `visible` pictures that hold none of the classes. The first source's objects are pasted on them."""

    @property
    def is_checkable(self) -> bool:
        return super().is_checkable and not self.backdrop


class Augmentation(Settings):
    """The chance of each effect for one crop."""

    centre_on_object: Chance = 0.75
    paste: Chance = 0.4
    """Objects from other frames of the same source, rare classes first."""
    cut_out: Chance = 0.0
    """A pasted object comes without its background, and takes on the colour of the new one.
    The outlines come from comparing frames, so this needs footage from fixed cameras."""
    murk: Chance = 0.0
    occlude: Chance = 0.0
    mosaic: Chance = 0.0
    """Four crops meet at a random point."""
    mix: Chance = 0.0
    """A second crop of the same source is blended in, with its boxes."""
    tilt: Chance = 0.0
    """The crop is turned by up to eight degrees."""
    drop_sensor: Chance = 0.25
    """One of the recorded sensors is left out."""
    invent_sensor: Chance = 0.35
    """A sensor that was not recorded is stood in for by false tones of the one that was."""
    misalign: Chance = 0.3
    """The sensors after the first are shifted by a few pixels."""
    thermal_gain: Chance = 0.35
    blur: Chance = 0.1
    noise: Chance = 0.1


class DetectorRecipe(Recipe):
    task: Literal["detector"]
    sensors: list[PictureName] = Field(min_length=1)
    labels: list[str] = Field(min_length=1)
    """Class names, in the order of YOLO label files' class numbers."""
    sources: list[LabelledSource] = Field(min_length=1)
    architecture: Literal["mobilenet", "yolov5", "yolov7"] = "mobilenet"
    scale: PositiveFloat = 0.25
    """Of a YOLO's widths: 0.5 is YOLOv5s, and 1 is YOLOv7."""
    attention: bool = True
    """YOLOv5's coordinate attention."""
    early_fusion: bool = False
    """YOLOv7 is given the mean of its sensors' pictures, and has one backbone."""
    second_backbone_from: str | None = None
    """For YOLOv7 with two backbones, the second sensor's own model. `start_from` is the first's."""
    fusion_warmup_steps: NonNegativeInt = 0
    """For this long, only its CE-Fusion modules learn."""
    input_side: Side = 512
    """The long side that images are scaled to at run time."""
    crop: tuple[Side, Side] = (320, 256)
    min_score: Chance = 0.35
    """The model's default threshold."""
    augmentation: Augmentation = Augmentation()

    @model_validator(mode="after")
    def _check_backdrops(self) -> "DetectorRecipe":
        is_colour = [SENSORS[sensor].channels for sensor in self.sensors] == [3]
        if any(source.backdrop for source in self.sources) and (self.sources[0].backdrop or not is_colour):
            raise ValueError("a backdrop needs a detector of one colour camera, whose first source is labelled")
        return self

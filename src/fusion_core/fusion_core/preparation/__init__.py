"""What happens between pairing and the stages. Each family of rigs has a preparer of its own."""

from fusion_core.frames import FrameSet
from fusion_core.preparation.base import Preparer
from fusion_core.preparation.polarization import PolarizationPreparer
from fusion_core.preparation.sonar import SonarPreparer
from fusion_core.preparation.thermal import ThermalPreparer
from fusion_core.rig_settings import RigSettings

_BY_FAMILY = {"uav": ThermalPreparer, "polarization": PolarizationPreparer, "underwater": SonarPreparer}


def make_preparer(settings: RigSettings, background: bool = False) -> Preparer:
    """With `background`, slow work such as estimating an alignment is done in another thread."""
    return _BY_FAMILY[settings.family](settings, background)


def restore(settings: RigSettings, prepared: FrameSet) -> FrameSet:
    """For frames that were prepared in another process."""
    return _BY_FAMILY[settings.family].restore(settings, prepared)

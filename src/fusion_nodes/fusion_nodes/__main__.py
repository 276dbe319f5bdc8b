"""`python -m fusion_nodes RIG`: a whole rig in one process, with frames handed over in memory."""

from collections.abc import Iterator

from fusion_nodes.degradation_node import DegradationNode
from fusion_nodes.detector_node import DetectorNode
from fusion_nodes.fusion_node import FusionNode
from fusion_nodes.process import rig_argument, spin
from fusion_nodes.rig_node import RigNode
from fusion_nodes.stokes_node import StokesNode
from fusion_nodes.synchronizer_node import Listener, SynchronizerNode


def compose(rig: str) -> Iterator[RigNode]:
    """The synchronizer comes last, so that no frame arrives before the models are loaded."""
    listeners: list[Listener] = []
    detector = DetectorNode(rig, listeners)
    yield detector
    yield FusionNode(rig, listeners, detector.stages)
    if "degradation" in detector.settings.stages:
        yield DegradationNode(rig, listeners, detector.stages)
    if detector.settings.family == "polarization":
        yield StokesNode(rig, listeners, detector.stages)
    yield SynchronizerNode(rig, listeners)


def main() -> None:
    spin(lambda: compose(rig_argument("python -m fusion_nodes", "Run a live rig.")))


if __name__ == "__main__":
    main()

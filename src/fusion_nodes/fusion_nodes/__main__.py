"""`python -m fusion_nodes RIG`: a whole rig in one process, with frames handed over in memory."""

from collections.abc import Iterator

from fusion_nodes.degradation_node import DegradationNode
from fusion_nodes.detector_node import DetectorNode
from fusion_nodes.fusion_node import FusionNode
from fusion_nodes.parameters import warn_of_unknown
from fusion_nodes.process import rig_argument, spin
from fusion_nodes.rig_node import RigNode
from fusion_nodes.stokes_node import StokesNode
from fusion_nodes.synchronizer_node import Listener, SynchronizerNode


def compose(rig: str) -> Iterator[RigNode]:
    """The synchronizer comes last, so that no frame arrives before the models are loaded."""
    listeners: list[Listener] = []
    detector = DetectorNode(rig, listeners)
    nodes: list[RigNode] = [detector, FusionNode(rig, listeners, detector.stages)]
    if "degradation" in detector.settings.stages:
        nodes.append(DegradationNode(rig, listeners, detector.stages))
    if detector.settings.family == "polarization":
        nodes.append(StokesNode(rig, listeners, detector.stages))
    nodes.append(SynchronizerNode(rig, listeners))
    warn_of_unknown(nodes)
    yield from nodes


def main() -> None:
    spin(lambda: compose(rig_argument("python -m fusion_nodes", "Run a live rig.")))


if __name__ == "__main__":
    main()

"""Each node as a process of its own."""

from fusion_nodes.degradation_node import DegradationNode
from fusion_nodes.detector_node import DetectorNode
from fusion_nodes.fusion_node import FusionNode
from fusion_nodes.process import spin
from fusion_nodes.stokes_node import StokesNode
from fusion_nodes.synchronizer_node import SynchronizerNode


def synchronizer() -> None:
    spin(lambda: iter([SynchronizerNode()]))


def fusion() -> None:
    spin(lambda: iter([FusionNode()]))


def detector() -> None:
    spin(lambda: iter([DetectorNode()]))


def degradation() -> None:
    spin(lambda: iter([DegradationNode()]))


def stokes() -> None:
    spin(lambda: iter([StokesNode("polarization")]))


def player() -> None:
    from fusion_nodes.player_node import PlayerNode  # the others need not load the readers of recordings

    spin(lambda: iter([PlayerNode()]))

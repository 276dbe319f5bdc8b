"""`python -m fusion_nodes.doctor RIG`: watches a live graph's sensors for a few seconds, and names each fault."""

import sys
import time
from collections.abc import Iterator
from typing import Any

from fusion_core.cli.doctor import print_findings
from fusion_core.health.examination import Findings
from fusion_core.health.status import ERROR, Status
from fusion_nodes import qos
from fusion_nodes.process import rig_argument, spin
from fusion_nodes.synchronizer_node import SynchronizerNode

_WATCH_S = 6.0


class DoctorNode(SynchronizerNode):
    """A synchronizer that publishes nothing, so that it can run beside a rig."""

    def __init__(self, rig: str, findings: Findings) -> None:
        super().__init__(rig, name="doctor")
        self._findings, self._began_s = findings, time.monotonic()

    def _make_publisher(self) -> Any:
        return None

    def _publish_diagnostics(self) -> None:
        self._findings.add(self._statuses())
        if time.monotonic() - self._began_s > _WATCH_S:
            outputs = self.resolve_topic_name("fusion") + "/"
            ours = tuple(sensor.topic for sensor in self._inputs.values())
            topics = [name for name, _ in self.get_topic_names_and_types() if name.startswith((outputs, *ours))]
            self._findings.add(Status("graph", ERROR, fault) for fault in qos.mismatches(self, topics))
            self._findings.add(self.intake.unpaired())
            self.finished = self._findings.is_complete = True


def main() -> None:
    findings = Findings()

    def build() -> Iterator[DoctorNode]:
        yield DoctorNode(
            rig_argument("python -m fusion_nodes.doctor", "Name what is wrong with live sensors."), findings
        )

    spin(build)
    if not findings.is_complete:
        findings.add([Status("doctor", ERROR, "interrupted before it had watched for long enough")])
    sys.exit(print_findings(findings))


if __name__ == "__main__":
    main()

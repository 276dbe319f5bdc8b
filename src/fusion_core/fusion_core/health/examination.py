"""The doctor's findings: each fault seen while the sensors were watched, and how they stood at the end."""

from collections.abc import Iterable

from fusion_core.health.status import WARN, Status
from fusion_core.intake import EXPLAIN_AFTER_S, Intake
from fusion_core.sources.bag import BagSource
from fusion_core.sources.message_types import CAMERA_INFO


class Findings:
    def __init__(self) -> None:
        self.faults: dict[tuple[str, str], Status] = {}
        self.latest: dict[str, Status] = {}
        self.is_complete = False
        """Whether a live watch ran to its end."""

    def add(self, statuses: Iterable[Status]) -> None:
        for status in statuses:
            self.latest[status.part] = status if status.values else self.latest.get(status.part, status)
            if status.is_fault:
                self.faults[status.part, status.message] = status


def examine_bag(bag: BagSource) -> Findings:
    """Replays the bag on its own clock through what the synchronizer runs."""
    settings = bag.settings.changed({"synchronizer.policy": "nearest"})
    intake, findings = Intake(settings), Findings()

    def explain_silence(sensor: str, silence_s: float) -> str:
        return bag.missing.get(sensor) or ("it stops for seconds" if EXPLAIN_AFTER_S < silence_s < 1e9 else "")

    now_s, checked_s = 0.0, None
    for sensor, kind, time_ns, message in bag.messages():
        now_s = time_ns / 1e9
        if kind == CAMERA_INFO:
            intake.add_info(sensor, message)
        elif intake.push(sensor, message, now_s) and intake.preparer.frozen:
            checked_s = None
        if checked_s is None or now_s - checked_s >= 1:
            findings.add(intake.statuses(now_s, explain_silence))
            checked_s = now_s
    intake.flush(now_s)
    findings.add(intake.statuses(now_s, explain_silence))
    findings.add(intake.unpaired())
    findings.add(Status("bag", WARN, problem) for problem in bag.problems if problem not in bag.missing.values())
    return findings

"""Thin ROS 2 nodes around fusion_core."""

import sys
from typing import Any

_report = sys.excepthook


def _report_unless_interrupted(kind: type[BaseException], *details: Any) -> None:
    """Ctrl-C may come during the imports, before a node has its signal handlers."""
    if not issubclass(kind, KeyboardInterrupt):
        _report(kind, *details)


sys.excepthook = _report_unless_interrupted

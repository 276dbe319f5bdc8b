"""Running a rig in another process on this machine alone, for the demo and the live benchmark."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions

from fusion_core.errors import FusionError
from fusion_nodes.environment import isolate

RIG = [sys.executable, "-m", "fusion_nodes"]
PLAYER = [sys.executable, "-c", "from fusion_nodes.executables import player; player()"]
_START_TIMEOUT_S = 60.0


@contextmanager
def running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def isolated_node(name: str) -> Iterator[Any]:
    isolate()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(name)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def wait_for(is_up: Callable[[], object], rig: "subprocess.Popen[bytes]") -> None:
    deadline_s = time.monotonic() + _START_TIMEOUT_S
    while not is_up():
        if rig.poll() is not None or time.monotonic() > deadline_s:
            raise FusionError("the rig did not start; its own message is above")
        time.sleep(0.005)

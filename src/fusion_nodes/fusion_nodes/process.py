"""Running nodes as a process that starts with a clear error or ends cleanly."""

import argparse
import ctypes
import os
import platform
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from fusion_core.errors import FusionError
from fusion_nodes.environment import BAD_SETUP_EXIT_CODE, large_frame_environment

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def _share_one_heap() -> None:
    """With a heap each, threads keep their own peaks. The one heap is not trimmed between frames, which stalls them."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 256 << 20)):
            ctypes.CDLL(None).mallopt(option, value)


def _end_with(error: Exception) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(BAD_SETUP_EXIT_CODE)


def rig_argument(program: str, description: str) -> str:
    epilog = "Parameters follow --ros-args, as in -p model:=paper."
    parser = argparse.ArgumentParser(program, description=description, epilog=epilog)
    parser.add_argument("rig", nargs="?", default="uav", help="a shipped rig's name or a rig file")
    return str(parser.parse_args(remove_ros_args(sys.argv)[1:]).rig)


def _spin_one(node: Any, stop: threading.Event) -> None:
    """rclpy walks all of an executor's services for each message, so a shared executor would delay every frame."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop.is_set() and not node.finished:
            executor.spin_once(timeout_sec=0.2)
    finally:
        stop.set()
        executor.shutdown()


def spin(build: Callable[[], Iterator[Any]]) -> None:
    """`build` yields nodes that have `start()` and `finished`. They run until a signal, or until one finishes."""
    os.environ.update(large_frame_environment())
    _share_one_heap()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # malformed --ros-args, or a parameter file that is not there
        _end_with(error)
    nodes = []
    try:
        for node in build():
            nodes.append(node)
            node.start()
        with ThreadPoolExecutor(len(nodes)) as threads:
            for spinning in [threads.submit(_spin_one, node, stop) for node in nodes]:
                spinning.result()
    except FusionError as error:
        _end_with(error)
    finally:
        for node in reversed(nodes):
            node.destroy_node()
        rclpy.shutdown()

"""The environment variables that a rig's processes run under."""

import os
import random
from pathlib import Path

from ament_index_python import get_package_share_directory

CONFIG = Path(get_package_share_directory("fusion_nodes")) / "config"
BAD_SETUP_EXIT_CODE = 2
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_PROFILE_VARIABLES = (_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE")
_SHIPPED_PROFILE = {_PROFILE: str(CONFIG / "fastdds.xml")}


def large_frame_environment() -> dict[str, str]:
    """The shipped DDS profile, unless the user has one of their own."""
    return {} if any(os.environ.get(name) for name in _PROFILE_VARIABLES) else _SHIPPED_PROFILE


def isolate() -> None:
    """Keeps this process and its children on this machine, in a domain of their own. For demos and tests."""
    for name in (
        *_PROFILE_VARIABLES,
        "CYCLONEDDS_URI",
        "ROS_STATIC_PEERS",
        "ROS_DISCOVERY_SERVER",
        "ROS_LOCALHOST_ONLY",
    ):
        os.environ.pop(name, None)
    os.environ.update(_SHIPPED_PROFILE, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randint(40, 101))
    if os.environ.get("ROS_DISTRO") == "humble":  # has no discovery range, and its switch yields to a profile's UDP
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ[_PROFILE] = str(CONFIG / "fastdds_this_machine.xml")

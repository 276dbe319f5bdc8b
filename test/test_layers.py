import ast
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
ROS = {"rclpy", "launch", "launch_ros", "message_filters", "cv_bridge", "ament_index_python", "builtin_interfaces"}
TORCH = {"torch", "torchvision", "timm", "ultralytics", "accelerate"}


def imported_by(package, files="*.py"):
    names = set()
    for path in (SOURCE / package / package).rglob(files):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("fusion_core", ROS | TORCH | {"fusion_nodes", "fusion_training"}),
        ("fusion_training", ROS | {"fusion_nodes"}),
        ("fusion_nodes", TORCH | {"fusion_training"}),
    ],
)
def test_imports_point_one_way(package, forbidden):
    names = imported_by(package)
    assert "fusion_core" in names
    assert not names & forbidden
    assert package == "fusion_nodes" or not [name for name in names if name.endswith("_msgs")]


def test_launching_needs_only_what_ros_itself_brings():
    names = imported_by("fusion_nodes", "launching.py") | imported_by("fusion_nodes", "environment.py")
    assert names - sys.stdlib_module_names == {"launch", "launch_ros", "ament_index_python", "fusion_nodes"}

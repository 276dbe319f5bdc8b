"""The one builder behind every rig's launch file.

It runs in the Python of the `ros2` command, which may not have fusion_core's dependencies.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from fusion_nodes.environment import BAD_SETUP_EXIT_CODE, CONFIG, large_frame_environment

_FLAGS = {
    "composed": ("true", "One process that hands frames over in memory; false gives each node its own."),
    "rviz": ("false", "Open rviz on the outputs."),
    "loop": ("true", "Play `bag` again when it ends."),
    "use_sim_time": ("false", "Follow /clock, which the player then publishes."),
}


def describe_rig(forms: Mapping[str, Sequence[str]], nodes: Sequence[str], models: Sequence[str]) -> LaunchDescription:
    """`forms` has the sensors of each shipped rig file. The first is the default, unless another's topics are given."""
    rig, sensors = next(iter(forms)), [sensor for names in forms.values() for sensor in names]
    overrides = {f"{sensor}_topic": f"The {sensor} image topic." for sensor in sensors} | {
        "model": "`fast` or `paper`, for the whole rig.",
        **{f"{stage}_model": f"The {stage} model: a name or an ONNX file." for stage in models},
        "device": "auto, cpu, cuda, tensorrt or openvino.",
        **({"alignment": "An alignment file from `fusion align`."} if "thermal" in sensors else {}),
    }
    arguments = {
        "config": (rig, "A rig file."),
        "bag": ("", "A bag or a folder to play as the sensors."),
        "namespace": ("", "The namespace of every node and topic."),
        **_FLAGS,
        **{name: ("", f"{text} Empty keeps the rig file's.") for name, text in overrides.items()},
    }

    def start(context: LaunchContext) -> list[Any]:
        values = {name: context.launch_configurations[name] for name in arguments}
        if values["config"] == rig:
            values["config"] = next((f for f in forms if any(values[f"{s}_topic"] for s in forms[f])), rig)
        flags = {name: _parse_flag(name, values[name]) for name in _FLAGS}
        parameters = {name: _text(values[name]) for name in ("config", *overrides) if values[name]}
        parameters["use_sim_time"] = flags["use_sim_time"]
        common = {
            "namespace": values["namespace"] or None,
            "output": "screen",
            "additional_env": large_frame_environment(),
        }
        executables = ["rig"] if flags["composed"] else ["synchronizer", *nodes]
        actions = [
            Node(
                package="fusion_nodes",
                executable=name,
                parameters=[parameters],
                respawn=True,
                respawn_delay=1.0,
                **common,
            )
            for name in executables
        ]
        if values["bag"]:
            playing = {"input": _text(values["bag"]), "loop": flags["loop"]}
            actions.append(
                Node(package="fusion_nodes", executable="player", parameters=[parameters | playing], **common)
            )
        handlers = [
            RegisterEventHandler(OnProcessExit(target_action=node, on_exit=_stop_on_bad_setup)) for node in actions
        ]
        if flags["rviz"]:
            layout = CONFIG / f"{rig}.rviz"
            actions.append(Node(package="rviz2", executable="rviz2", arguments=["-d", str(layout)], **common))
        return [*handlers, *actions]

    declarations = [DeclareLaunchArgument(n, default_value=v, description=text) for n, (v, text) in arguments.items()]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _text(value: str) -> Any:
    """Kept as text even where it reads like a number."""
    return ParameterValue(value, value_type=str)


def _parse_flag(name: str, value: str) -> bool:
    if value.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false, not '{value}'")
    return value.lower() in ("true", "1")


def _stop_on_bad_setup(event: Any, _context: LaunchContext) -> Any:
    """A node that crashed is started again, but a wrong setting would only fail again."""
    return Shutdown(reason="a node could not be set up") if event.returncode == BAD_SETUP_EXIT_CODE else None

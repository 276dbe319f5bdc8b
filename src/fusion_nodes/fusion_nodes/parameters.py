"""ROS parameters that mirror keys of the rig file. Types, limits and descriptions come from the settings."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException

from fusion_core.errors import FusionError
from fusion_core.rig_settings import RigSettings
from fusion_core.settings import suggest


def section_keys(section: str, names: Iterable[str]) -> dict[str, str]:
    """Parameters that are named as their keys in one section of the rig file."""
    return {name: f"{section}.{name}" for name in names}


def declare(node: Any, name: str, default: Any, descriptor: ParameterDescriptor) -> Any:
    """The parameter's value, with what the command line or a parameter file says of it."""
    try:
        return node.declare_parameter(name, default, descriptor).value
    except ParameterException as error:
        raise FusionError(f"parameter {name}: {error}") from None


def declare_settings(
    node: Any, settings: RigSettings, keys: Mapping[str, str], read_only: Collection[str] = ()
) -> RigSettings:
    """Declares a parameter for each name in `keys`, which maps it to a dotted key. Returns the settings in force."""
    given = {}
    for name, key in keys.items():
        default, field = _look_up(settings, key)
        descriptor = _describe(field, default)
        descriptor.read_only = name in read_only
        given[key] = declare(node, name, list(default) if isinstance(default, tuple) else default, descriptor)
    return settings.changed({key: value for key, value in given.items() if value is not None}, "parameters")


def warn_of_unknown(nodes: Sequence[Any]) -> None:
    """ROS drops a misspelt parameter without a word, and has no public way to list those that were given."""
    known = {name for node in nodes for name in node.get_parameters_by_prefix("")}
    for name in {name for node in nodes for name in node._parameter_overrides} - known:
        nodes[0].get_logger().warning(f"This rig has no parameter '{name}'; {suggest(name, sorted(known))}")


def _look_up(settings: Any, key: str) -> tuple[Any, FieldInfo]:
    *parents, last = key.split(".")
    for parent in parents:
        settings = settings[parent] if isinstance(settings, dict) else getattr(settings, parent)
    return getattr(settings, last), type(settings).model_fields[last]


def _describe(field: FieldInfo, default: Any) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=" ".join((field.description or "").split()))
    # Left to the settings to check: `1` is a fine number, and an empty list or an unset value has no ROS type.
    descriptor.dynamic_typing = not isinstance(default, str | int)
    limits = {name: getattr(rule, name) for rule in field.metadata for name in ("ge", "le") if hasattr(rule, name)}
    if len(limits) == 2 and isinstance(default, int):
        descriptor.integer_range = [IntegerRange(from_value=limits["ge"], to_value=limits["le"])]
    elif len(limits) == 2:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(limits["ge"]), to_value=float(limits["le"]))
        ]
    if get_origin(field.annotation) is Literal:
        descriptor.additional_constraints = f"one of {', '.join(get_args(field.annotation))}"
    return descriptor

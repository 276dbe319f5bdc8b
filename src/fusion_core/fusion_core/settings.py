"""Typed settings, and YAML files read into them with errors that name the file and the key."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from fusion_core.errors import FusionError
from fusion_core.files import write_atomically

MAX_YAML_BYTES = 1 << 20


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, protected_namespaces=()
    )

    @model_validator(mode="before")
    @classmethod
    def _name_misspelt_keys(cls, values: Any) -> Any:
        if values is None:  # a YAML section with nothing under it
            return {}
        if isinstance(values, Mapping) and cls.model_config["extra"] == "forbid":
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
        return values


S = TypeVar("S", bound=BaseModel)


def suggest(word: str, known: Iterable[str]) -> str:
    """The nearest of `known` to a misspelt word, or all of them when none is near."""
    choices = list(known)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"


def validate(kind: type[S], values: Any, origin: object) -> S:
    """Build `kind`, or raise a FusionError that names `origin` and each bad key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            text = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "literal_error" and get_close_matches(
                str(fault["input"]).lower(), choices := re.findall(r"'(\w+)'", text)
            ):
                text += f"; {suggest(str(fault['input']), choices)}"
            if isinstance(fault["input"], str | int | float):
                text += f" (got {fault['input']!r})"
            faults.append(f"{key}: {text}" if key else text)
        raise FusionError(f"{origin}: {'; '.join(faults)}") from None


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, which would silently lose a value, and aliases, which can grow without bound."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"key '{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise FusionError(f"{path} is larger than the limit of {MAX_YAML_BYTES} bytes")
        with path.open("rb") as stream:
            return yaml.load(stream, _Loader)
    except OSError as error:
        raise FusionError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise FusionError(f"{path} is not valid YAML: {error}") from None


def load_settings(kind: type[S], path: Path) -> S:
    return validate(kind, read_yaml(path), path)


def save_settings(settings: BaseModel, path: Path) -> None:
    values = settings.model_dump(mode="json", exclude_none=True)
    write_atomically(path, yaml.safe_dump(values, sort_keys=False, default_flow_style=None).encode())


def with_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values` with each dotted key of `overrides` set."""
    result = dict(values)
    for dotted, value in overrides.items():
        head, _, rest = dotted.partition(".")
        inner = result.get(head)
        if rest and isinstance(inner, list):  # a list's items go by number, as in sources.0.aerial
            items = with_overrides({str(index): item for index, item in enumerate(inner)}, {rest: value})
            result[head] = list(items.values())
            continue
        result[head] = with_overrides(inner if isinstance(inner, Mapping) else {}, {rest: value}) if rest else value
    return result

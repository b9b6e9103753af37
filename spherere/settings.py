"""Builds a `Config` from a preset, a YAML file and `--set`, in that order."""

import difflib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import resources
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from spherere.config import PRESETS, Config, flat_settings
from spherere.errors import InputError
from spherere.storage.location import Location, redact

# Constants now. A config.yaml among results of format 1 holds them, at a preset's value.
_RETIRED = {
    "prior.layers": (2,), "prior.batch": (512, 256), "prior.weight_decay": (0.5, 0.01),
    "prior.dropout": (0.35,), "prior.term_dropout": (0.4, 0), "prior.projection_scale": (0.55, 0.3),
    "prior.small_below": (8000, 0), "prior.gap_scale": (0.3,), "prior.seen_scale": (0.3,),
    "prior.seen_components": (64,), "prior.hide_terms": (0.3,), "classifier.layers": (1,),
    "classifier.batch": (512, 256), "classifier.weight_decay": (0.5,),
    "classifier.dropout": (0.35, 0.4), "classifier.term_dropout": (0.4, 0.15),
    "classifier.projection_scale": (0.0, 0.4), "encoder.frozen": (0.1,), "encoder.dropout": (0.1,),
    "encoder.smoothing": (0.05,),
}  # fmt: skip


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for pydantic to type, so the label `false` or `no` stays a label."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


_TextLoader.yaml_implicit_resolvers = {
    first: [entry for entry in entries if entry[0].endswith((":null", ":merge"))]
    for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def load_config(
    preset: str | None = None,
    file: str | None = None,
    settings: Mapping[str, Any] | None = None,
    base: Config | None = None,
) -> Config:
    """`settings` has dotted keys. With `base`, a saved model's config, no preset is read."""
    from_file = _read_file(Location.of(file)) if file else {}
    named = from_file.pop("preset", "default")
    values = base.model_dump() if base else _read_preset(preset or named)
    values = _merged(values, _without_retired(from_file))
    for key, value in (settings or {}).items():
        values = _merged(values, {key: value})
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(map(_describe, error.errors()))) from None


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """`--set key=value` options as a mapping."""
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as key=value, such as walks.gamma=3.")
        is_yaml = value == "null" or value.startswith("[") or (value.startswith("{") and ": " in value)
        settings[key.strip()] = _parse(value, f"--set {key}") if is_yaml else value
    return settings


def dump_config(config: Config) -> str:
    return redact(yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True))


def _parse(text: str | bytes, source: object) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{source}: is not valid YAML: {error}") from None


def _read_file(location: Location) -> dict[str, Any]:
    try:
        values = _parse(location.read_bytes(), location) or {}
    except OSError as error:
        raise InputError(f"{location}: cannot be read ({error.strerror or 'no such file'}).") from None
    if not isinstance(values, dict):
        raise InputError(f"{location}: must hold settings as `key: value`.")
    return values


def _without_retired(values: dict[str, Any]) -> dict[str, Any]:
    for key, released in _RETIRED.items():
        section, name = key.split(".")
        with suppress(KeyError, TypeError, ValueError):
            if float(values[section][name]) in released:
                del values[section][name]
    return values


def _read_preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}: choose from {', '.join(PRESETS)}.")
    return _parse(resources.files("spherere").joinpath("presets", f"{name}.yaml").read_bytes(), name) or {}


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        name, dot, rest = str(key).partition(".")
        if dot:
            key, value = name, {rest: value}
        if isinstance(value, Mapping):
            inner = merged.get(key)
            merged[key] = _merged(inner if isinstance(inner, Mapping) else {}, value)
        elif value is not None or not isinstance(getattr(Config(), str(key), None), BaseModel | dict):
            merged[key] = value  # a section with nothing under it changes nothing
    return merged


def _describe(error: Any) -> str:
    key = ".".join(str(part) for part in error["loc"] if not isinstance(part, int))
    if key in _RETIRED:
        return f"{key} is no longer a setting. Leave it out."
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, flat_settings(Config()), n=1)
        return f"Unknown setting {key}." + (f" Did you mean {close[0]}?" if close else "")
    message = error["msg"].removeprefix("Value error, ")
    return f"Setting {key}={error['input']}: {message}." if key else f"Settings: {message}."

"""Typed sets of arrays, which save and load themselves as one safetensors file each."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from spherere.method.arrays import Array, with_prefix
from spherere.storage.location import Location
from spherere.storage.terms import Texts, pack

_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def unprefixed() -> Any:
    """Marks a field whose arrays go by their own names, and not by `field.name`."""
    return dataclasses.field(metadata={"prefix": ""})


@dataclass(frozen=True)
class Artifact:
    """A field is an array or a named tuple of arrays, perhaps None; a mapping of arrays; or `Texts`."""

    PART: ClassVar[str]  # its name in a model, if a model holds it

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Texts):
                arrays |= pack(field.name, value.strings)
            elif isinstance(value, Mapping | tuple):
                inner = value if isinstance(value, Mapping) else value._asdict()  # type: ignore[attr-defined]
                arrays |= {_prefix(field) + name: array for name, array in inner.items()}
            elif value is not None:
                arrays[field.name] = value
        return arrays

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Self:
        values: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            kind, inner = _hints(cls)[field.name], with_prefix(arrays, _prefix(field))
            if kind is Texts:
                values[field.name] = Texts.unpacked(arrays, field.name)
            elif get_origin(kind) is Mapping:
                values[field.name] = inner
            elif named := [each for each in (kind, *get_args(kind)) if hasattr(each, "_fields")]:
                if inner or field.default is not None:
                    values[field.name] = named[0](*(inner[name] for name in named[0]._fields))
            elif field.name in arrays:
                values[field.name] = arrays[field.name]
        return cls(**values)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of artifacts that are columns of rows."""
        names = (field.name for field in dataclasses.fields(cls))
        return cls(**{name: _joined([getattr(part, name) for part in parts]) for name in names})

    def save(self, file: Location) -> Stored[Self]:
        file.write_arrays(self.arrays())
        return Stored(type(self), file)


def _joined(columns: Sequence[Any]) -> Any:
    match columns[0]:
        case None:
            return None
        case Texts():
            return Texts(pa.concat_arrays([each.strings.cast(pa.large_string()) for each in columns]))
        case Mapping():
            return {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}
        case tuple():
            return type(columns[0])(*map(np.concatenate, zip(*columns, strict=True)))
    return np.concatenate(columns)


def _prefix(field: dataclasses.Field[Any]) -> str:
    return str(field.metadata.get("prefix", f"{field.name}."))


class Stored[A: Artifact]:
    """Where an artifact is. This is what passes between stages.

    It is no dataclass, since pydantic would pass over the schema below for that of a generic dataclass.
    """

    def __init__(self, kind: type[A], file: Location) -> None:
        self.kind, self.file = kind, file

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stored) and self.file == other.file

    def __hash__(self) -> int:
        return hash(self.file)

    def load(self, *, read_only: bool = False) -> A:
        """Its arrays are mapped, so only what is used is read."""
        return self.kind.of(self.file.read_arrays(read_only=read_only))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """In a stage's marker it is its file alone: the stage's return type gives its kind."""
        (kind,), file = get_args(source), handler.generate_schema(Location)
        as_file = core_schema.plain_serializer_function_ser_schema(
            lambda stored: stored.file, return_schema=file
        )
        return core_schema.no_info_after_validator_function(
            lambda at: cls(kind, at), file, serialization=as_file
        )

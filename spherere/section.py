"""What every section of the settings shares. Each section stands beside the code that reads it."""

import codecs
import os
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator


def _as_names(value: Any) -> Any:
    """One name stands for a list of one, and a path for its text."""
    names = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(names, list | tuple):
        return names
    return [os.fspath(name) if isinstance(name, os.PathLike) else name for name in names]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    # A model saves its settings, and they are then fixed, but for these.
    FREE: ClassVar[frozenset[str]] = frozenset()  # saved, and `predict` may change them
    UNSAVED: ClassVar[frozenset[str]] = frozenset()  # each run's own

    @field_validator("encoding", check_fields=False)
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"there is no encoding {name!r}") from None

    def saved(self) -> dict[str, Any]:
        """As JSON, the settings that a model keeps."""
        values = self.model_dump(mode="json", exclude=set(self.UNSAVED))
        return {
            name: own.saved() if isinstance(own := getattr(self, name), Section) else values[name]
            for name in values
        }

    def fixed(self) -> dict[str, Any]:
        """By their dotted names, the settings that training fixes."""
        fixed: dict[str, Any] = {}
        for name, value in self:
            if name in self.FREE | self.UNSAVED:
                continue
            inner = value.fixed() if isinstance(value, Section) else {"": value}
            fixed |= {f"{name}.{key}".removesuffix("."): each for key, each in inner.items()}
        return fixed

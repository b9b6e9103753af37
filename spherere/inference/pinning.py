"""Keeps the model that was opened, since training again in its folder deletes the old parts."""

from dataclasses import dataclass, field, replace
from typing import Any

from spherere.errors import SphereREError
from spherere.inference.files import ModelFiles
from spherere.method.arrays import Array
from spherere.storage.location import Location


@dataclass(frozen=True)
class _Mapped(Location):
    """A file that stays readable in this process after it is deleted."""

    content: Array = field(compare=False)

    __repr__ = Location.__repr__

    def mapped(self, *, read_only: bool = False) -> Array:
        return self.content

    def __reduce__(self) -> Any:
        return Location, (self.url,)


def held_open(model: ModelFiles) -> ModelFiles:
    # The table of terms may have more files than a process may keep open.
    table = set(map(str, model.known_terms().files))
    parts = {
        name: _Mapped(part.url, part.mapped(read_only=str(part) in table))
        for name, part in model.parts.items()
    }
    return replace(model, parts=parts)


def copied_to(model: ModelFiles, folder: Location) -> ModelFiles:
    """For other processes to read. A saved part's name ends in its checksum."""
    parts = {name: folder / part.name for name, part in model.parts.items()}
    present = set(folder.names())
    for part, copy in zip(model.parts.values(), parts.values(), strict=True):
        if copy.name in present and copy.checksum() in copy.name:
            continue
        try:
            part.copy_to(copy)
        except FileNotFoundError:
            if not isinstance(part, _Mapped):
                raise SphereREError(
                    f"{model.folder}: was trained again as this job started. Run the same command again."
                ) from None
            copy.write_bytes(part.content.tobytes())
    return replace(model, parts=parts)

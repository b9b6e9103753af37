"""The SHA-256 of a file, which is read again only if it may have changed."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spherere.storage.location import Location, digest

_REMEMBERED_FROM_BYTES = 2**20


def fingerprint(file: Location, cache: Path) -> str:
    if file.size() < _REMEMBERED_FROM_BYTES:
        return _sha256(file)
    note = cache / "fingerprints" / digest([file.url, file.stamp()])
    if not (value := read_note(note)):
        value = _sha256(file)
        with suppress(OSError):  # a cache that cannot be written still serves what it holds
            write_note(note, value)
    return value


def fingerprints(folder: Location, names: Iterable[str], cache: Path) -> tuple[tuple[str, str], ...]:
    return tuple((name, fingerprint(folder / name, cache)) for name in sorted(names))


def own_stamp(file: Location) -> str:
    """Changes with a file that we wrote. Unlike `stamp`, it never reads a remote one."""
    return file.stamp() if file.is_local else file.version()


def folder_stamp(folder: Location, names: Iterable[str]) -> str:
    return digest([own_stamp(folder / name) for name in sorted(names)])


def write_note(file: Path, value: str) -> None:
    """Remember a short text, with a checksum."""
    Location.of(file).write_bytes(f"{digest(value)} {value}".encode())


def read_note(file: Path) -> str | None:
    """What `write_note` wrote, unless it is missing or damaged."""
    with suppress(FileNotFoundError):
        found = re.fullmatch(r"(\w+) (.*)", file.read_text("utf-8", "replace"))
        if found and found[1] == digest(found[2]):
            return found[2]
    return None


def _sha256(file: Location) -> str:
    with file.open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

"""The bytes of a file, or of each file in a zip, with the file's faults told from the storage's."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from spherere.errors import InputError
from spherere.storage.listing import NOT_DATA
from spherere.storage.location import Location, redact

_UNPACKERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
    ".zst": zstd.open,
}
_NOTICE = re.compile(r"(^|/)(readme|licen[cs]e)(\.(txt|md))?$", re.IGNORECASE)
_UNREADABLE = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    pa.ArrowException,
    UnicodeError,
)


class _Watched(io.RawIOBase):
    """Remembers a fault of the storage, since bz2, zipfile and Arrow report one as they report damage."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.fault: OSError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            data = self.stream.read(len(buffer))
        except OSError as error:
            self.fault = error
            raise
        buffer[: len(data)] = data
        return len(data)


def is_packed(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (*_UNPACKERS, ".zip")


def read_each[T](location: Location, read: Callable[[str, IO[bytes]], Iterable[T]]) -> Generator[T]:
    """What `read` makes of the name and the unpacked bytes of a file, or of each file in a zip in turn."""
    try:
        with location.open() as stored:
            watched = _Watched(stored)
            with _blaming(str(location), watched):
                for name, stream in _members(str(location), io.BufferedReader(watched)):
                    unpack = _UNPACKERS.get(PurePosixPath(name).suffix.lower())
                    with _blaming(name, watched):
                        yield from read(name, unpack(stream) if unpack else stream)
    except _UNREADABLE as error:
        raise InputError(f"{location}: cannot be read ({redact(str(error))}).") from None


@contextmanager
def _blaming(name: str, watched: _Watched) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, InputError) as error:
        if watched.fault:
            raise watched.fault from None  # Spark retries the task
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name}: is damaged or cut short ({error}).") from None


def _members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    if not name.lower().endswith(".zip"):
        yield name, stream
        return
    try:
        archive = zipfile.ZipFile(stream)
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            path = member.filename.removeprefix("./")
            if not (member.is_dir() or NOT_DATA.search(path) or _NOTICE.search(path)):
                yield f"{name}/{path}", archive.open(member)
    except RuntimeError:
        raise InputError(f"{name}: is locked, or packed by an unusual method. Unpack it first.") from None

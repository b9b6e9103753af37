"""Opens a vector file through whatever compresses it."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from fsspec.compression import compr
from fsspec.utils import infer_compression

from spherere.errors import InputError
from spherere.storage.location import Location

_NO_VECTORS = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|(readme|licen[cs]e|copying|notice|citation)(\.\w+)?$)|\.(json|md|pdf|html?)$|/$",
    re.IGNORECASE,
)


@contextmanager
def unpacked(file: Location, strict: bool) -> Iterator[IO[bytes]]:
    """Unless `strict`, a zip of several files stands for its first, as it did for format-1 models."""
    if infer_compression(file.name) != "zip":
        with file.open(compression="infer") as stream:
            yield stream
        return
    with file.open() as packed, _archive(packed) as archive:
        names = [name for name in archive.namelist() if not _NO_VECTORS.search(name)]
        if not names:
            raise InputError(f"{file}: holds no vector file.")
        if len(names) > 1 and strict:
            raise InputError(
                f"{file}: holds several files: {', '.join(names)}. "
                "Unpack it, and give the one that you want with --vectors."
            )
        try:
            member = archive.open(names[0])
        except RuntimeError as error:  # a password, or a compression that Python lacks
            raise InputError(f"{file}: cannot be unpacked ({error}).") from None
        with member, compr[infer_compression(names[0])](member, mode="rb") as stream:
            yield stream


def _archive(packed: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(packed)
    except zipfile.BadZipFile as error:
        if isinstance(error.__context__, OSError):  # zipfile blames the file for the storage's faults
            raise error.__context__ from None
        raise

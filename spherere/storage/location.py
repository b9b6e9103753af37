"""One type for every file and folder, local or remote."""

import hashlib
import io
import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

import fsspec
import numpy as np
import safetensors.numpy
from fsspec.implementations.local import LocalFileSystem

from spherere.errors import InputError
from spherere.method.arrays import Array

_USER_INFO = re.compile(r"(?<=://)[^/@\s:]*:(?!\d+/)[^\s@]*@|(?<=://)[^/@\s]+@(?![^/\s]*\.windows\.net)")
_QUERY = re.compile(r"(://[^\s?]+)\?[^\s=]+=[^\s'\"]*")
_DTYPES = {
    "BOOL": "?", "U8": "u1", "I8": "i1", "I16": "<i2", "I32": "<i4", "U32": "<u4",
    "I64": "<i8", "U64": "<u8", "F16": "<f2", "F32": "<f4", "F64": "<f8",
}  # fmt: skip


def redact(text: str) -> str:
    """Remove passwords and signed queries from the URLs in a text."""
    return _QUERY.sub(r"\1", _USER_INFO.sub("", text))


def digest(value: Any) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="spherere-")


def _download_folder() -> Path:
    # An executor's workers share Spark's scratch folder, which Spark removes after the job.
    return Path(os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or _scratch().name)


@dataclass(frozen=True)
class Location:
    """A path or an fsspec URL. It pickles small, and prints without credentials."""

    url: str

    @classmethod
    def of(cls, url: "str | os.PathLike[str]") -> Self:
        """Make a local path absolute, since executors have another working folder."""
        text = os.fspath(url).removeprefix("file://")
        return cls(text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text)))

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    def __str__(self) -> str:
        return redact(self.url)

    __repr__ = __str__

    @property
    def name(self) -> str:
        return str(self).rsplit("/", 1)[-1]

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def resolve(self) -> tuple[fsspec.AbstractFileSystem, str]:
        if self.is_local:
            return LocalFileSystem(), self.url
        try:
            # Other processes write here too, so a remembered listing would be stale.
            filesystem, path = fsspec.core.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"{self}: {error}") from None
        return filesystem, path

    def exists(self) -> bool:
        filesystem, path = self.resolve()
        return bool(filesystem.exists(path))

    def names(self) -> list[str]:
        """What a folder holds; nothing if there is no such folder."""
        filesystem, path = self.resolve()
        try:
            listed = filesystem.ls(path, detail=False)
        except FileNotFoundError:
            return []
        return sorted(entry.rstrip("/").rsplit("/", 1)[-1] for entry in listed)

    def stamp(self) -> str:
        """Changes when the file does, without reading it."""
        filesystem, path = self.resolve()
        return stamp_of(filesystem.info(path))

    def size(self) -> int:
        """Bytes in a file, or in all the files below a folder."""
        filesystem, path = self.resolve()
        return int(filesystem.du(path))

    def delete(self) -> None:
        filesystem, path = self.resolve()
        if filesystem.isdir(path):
            filesystem.rm(path, recursive=True)
        elif filesystem.exists(path):
            filesystem.rm_file(path)  # rm() would take a name with brackets in it for a glob

    def open(self, compression: str | None = None) -> IO[bytes]:
        filesystem, path = self.resolve()
        stream = filesystem.open(path, "rb", compression=compression)
        # fsspec's remote files lack parts of the file interface, such as readline(size).
        return stream if self.is_local else io.BufferedReader(stream)

    @contextmanager
    def create(self) -> Iterator[IO[bytes]]:
        """Write a file that appears whole or not at all."""
        if not self.is_local:
            filesystem, path = self.resolve()
            if not _is_object_store(filesystem):
                filesystem.makedirs(path.rsplit("/", 1)[0], exist_ok=True)
            stream = filesystem.open(path, "wb", autocommit=False)
            try:
                with stream:
                    yield stream
            except BaseException:
                stream.discard()
                raise
            stream.commit()
            return
        target = Path(self.url)
        if target.exists() and not target.is_file():  # a pipe or a device, such as /dev/stdout
            with target.open("wb") as stream:
                yield stream
            return
        with _replacing(target) as draft, draft.open("wb") as stream:
            yield stream

    def copy_to(self, target: "Location") -> None:
        """Copy a file that will not change again: by a hard link or on the server, where possible."""
        (source_system, source), (target_system, path) = self.resolve(), target.resolve()
        if self.is_local and target.is_local:
            with _replacing(Path(path)) as draft:
                try:
                    os.link(os.path.realpath(source), draft)
                except OSError:
                    source_system.cp_file(source, str(draft))
        elif source_system is target_system and _is_object_store(source_system):
            source_system.cp_file(source, path)
        else:
            with self.open() as reading, target.create() as writing:
                while chunk := reading.read(2**23):
                    writing.write(chunk)

    def local(self) -> Path:
        """The file on this machine's disk, downloaded once if it is remote."""
        if self.is_local:
            return Path(self.url)
        path = _download_folder() / digest([self.url, self.stamp()]) / self.name
        if not path.exists():
            self.copy_to(Location(str(path)))
        return path

    def local_folder(self) -> Path:
        """A flat folder on this machine's disk, downloaded once if it is remote."""
        if self.is_local:
            return Path(self.url)
        folder = _download_folder() / digest(self.url)
        for name in self.names():
            if not name.startswith("_") and not (folder / name).exists():
                (self / name).copy_to(Location(str(folder / name)))
        return folder

    def read_bytes(self) -> bytes:
        filesystem, path = self.resolve()
        return bytes(filesystem.cat_file(path))

    def write_bytes(self, data: bytes) -> None:
        with self.create() as stream:
            stream.write(data)

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, ensure_ascii=False, indent=1).encode() + b"\n")

    def write_arrays(self, arrays: Mapping[str, Array]) -> None:
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        self.write_bytes(safetensors.numpy.save(contiguous))

    def read_arrays(self) -> dict[str, Array]:
        """Map a safetensors file into memory, so that workers share it and touch only what they use.

        The library's NumPy loader copies, hence the few lines of its format here.
        """
        data = np.asarray(np.memmap(self.local(), np.uint8, "c"))
        start = 8 + int(data[:8].view("<u8")[0])
        header = json.loads(data[8:start].tobytes())
        return {
            name: data[start:][slice(*entry["data_offsets"])]
            .view(_DTYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in header.items()
            if name != "__metadata__"
        }


def stamp_of(info: Mapping[str, Any]) -> str:
    """A file's size and its version, under whichever name its file system reports one."""
    versions = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")
    return f"{info['size']}:{next((info[key] for key in versions if key in info), '')}"


def _is_object_store(filesystem: fsspec.AbstractFileSystem) -> bool:
    """Object stores have no folders to make, and `makedirs` there would try to create a bucket."""
    return bool(filesystem.async_impl)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

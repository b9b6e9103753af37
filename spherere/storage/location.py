"""One type for every file and folder, local or remote."""

import hashlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

import fsspec
import numpy as np
import pyarrow as pa
import safetensors.numpy
from fsspec.implementations.local import LocalFileSystem
from pydantic_core import CoreSchema, core_schema

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage import filesystems

Info = Mapping[str, Any]  # what fsspec tells of a file

_STDOUT = "/dev/stdout"
_CHUNK_BYTES = 2**23
_written: ContextVar[list[Location]] = ContextVar("written")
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


@contextmanager
def noting_writes() -> Iterator[list[Location]]:
    """Collects the files that are written meanwhile."""
    token = _written.set([])
    try:
        yield _written.get()
    finally:
        _written.reset(token)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="spherere-")


def scratch_folder() -> Path:
    """For copies that last as long as this process. An executor's workers share Spark's own."""
    return Path(os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or _scratch().name)


@dataclass(frozen=True)
class Location:
    """A path or an fsspec URL. It pickles small, prints without credentials, and is never a pattern."""

    url: str

    @classmethod
    def of(cls, url: str | os.PathLike[str]) -> Self:
        """Make a local path absolute, since executors have another working folder."""
        text = os.fspath(url).removeprefix("file://")
        return cls(text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text)))

    @classmethod
    def of_output(cls, url: str | os.PathLike[str]) -> Self:
        """Where - means stdout."""
        return cls.of(_STDOUT if url == "-" else url)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        """As JSON it is a path below the folder that is given as the context, which can then be moved."""
        below = core_schema.plain_serializer_function_ser_schema(
            lambda file, info: file.url.removeprefix(f"{info.context.url}/"), info_arg=True
        )
        return core_schema.with_info_plain_validator_function(
            lambda path, info: info.context / path, serialization=below
        )

    def __truediv__(self, name: str) -> Location:
        return Location(f"{self.url.removesuffix('/')}/{name}")

    def __str__(self) -> str:
        return redact(self.url)

    __repr__ = __str__

    @property
    def name(self) -> str:
        return str(self).rsplit("/", 1)[-1]

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def parent(self) -> Location:
        return Location(self.url.rpartition("/")[0] or "/")

    @property
    def real(self) -> Location:
        """With every link followed."""
        return Location(os.path.realpath(self.url)) if self.is_local else self

    @property
    def is_stdout(self) -> bool:
        """Under any name, such as that of the file to which the shell sends it."""
        with suppress(OSError, ValueError):
            return self.url == _STDOUT or os.path.samestat(os.stat(self.url), os.fstat(sys.stdout.fileno()))
        return False

    def holds(self, other: Location) -> bool:
        """Whether `other` is this, or lies below it."""
        return f"{other.real.url}/".startswith(f"{self.real.url}/")

    def resolve(self) -> tuple[fsspec.AbstractFileSystem, str]:
        if self.is_local:
            return LocalFileSystem(), self.url
        try:
            return filesystems.connect(self.url)
        except (ImportError, ValueError) as error:
            raise InputError(f"{self}: {redact(str(error))}") from None

    @contextmanager
    def _resolved(self) -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
        with filesystems.as_os_errors():
            yield self.resolve()

    def info(self) -> Info | None:
        """None only if nothing is there. fsspec's own `exists` and `isfile` say so on any fault."""
        with suppress(FileNotFoundError, NotADirectoryError), self._resolved() as (filesystem, path):
            return filesystem.info(path)
        return None

    def exists(self) -> bool:
        return self.info() is not None

    def is_folder(self) -> bool:
        return (self.info() or {}).get("type") == "directory"

    def entries(self) -> dict[str, Info]:
        """What a folder holds, in order of name; nothing if there is no such folder."""
        with suppress(FileNotFoundError), self._resolved() as (filesystem, path):
            listed = {info["name"].rstrip("/"): info for info in filesystem.ls(path, detail=True)}
            # A file lists itself, as does a folder that an object store keeps a marker of.
            return {name.rpartition("/")[2]: listed[name] for name in sorted(listed) if name != path}
        return {}

    def names(self) -> list[str]:
        return list(self.entries())

    def versions(self) -> dict[str, str]:
        """The `version` of each file in a folder."""
        entries = self.entries().items()
        return {name: filesystems.version_of(info) for name, info in entries if info["type"] != "directory"}

    def version(self) -> str:
        """Tells whether a file that we wrote is still as we wrote it."""
        with self._resolved() as (filesystem, path):
            return filesystems.version_of(filesystem.info(path))

    def modified(self) -> datetime:
        with self._resolved() as (filesystem, path):
            return filesystem.modified(path)

    def stamp(self, info: Info | None = None) -> str:
        """Changes when a user's file does, even under the same size and modification time."""
        if self.is_local:
            status = os.stat(self.url)
            return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        with self._resolved() as (filesystem, path):
            info = info or filesystem.info(path)
        return f"{info['size']}:{filesystems.content_version(info) or self.checksum()}"

    def checksum(self) -> str:
        """The content's CRC-32."""
        crc = 0
        with filesystems.as_os_errors(), self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                crc = zlib.crc32(chunk, crc)
        return f"{crc:08x}"

    def size(self) -> int:
        """Bytes in a file, or in all the files below a folder."""
        info = self.info()
        if info and info["type"] == "file":
            return int(info["size"])
        entries = self.entries().items()
        return sum(
            (self / name).size() if each["type"] == "directory" else each["size"] for name, each in entries
        )

    def delete(self) -> None:
        """A file, or a folder with all that it holds. fsspec's `rm` would read the name as a pattern."""
        info = self.info()
        if info is None:
            return
        if self.is_local and info["type"] == "directory" and not info["islink"]:
            shutil.rmtree(self.url)
            return
        with self._resolved() as (filesystem, path):
            if self.is_local or info["type"] != "directory":
                filesystem.rm_file(path)
                return
            for name in self.names():
                (self / name).delete()
            if not filesystems.is_object_store(filesystem):
                filesystem.rmdir(path)
            elif self.exists():  # Azure's hierarchical accounts keep an object for each folder
                filesystem.rm_file(path)

    def move_to(self, target: Location) -> None:
        """Rename a file or a folder, on a file system that can."""
        with self._resolved() as (filesystem, path):
            filesystem.mv(path, target.resolve()[1])

    def open(self, compression: str | None = None) -> IO[bytes]:
        with self._resolved() as (filesystem, path):
            stream = filesystem.open(path, "rb", compression=compression)
        # fsspec's remote files lack parts of the file interface, such as readline(size).
        return stream if self.is_local else io.BufferedReader(stream)

    @contextmanager
    def create(self) -> Iterator[IO[bytes]]:
        """Write a file that appears whole or not at all."""
        if self.is_stdout:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.flush()
            return
        with (
            self._resolved() as (filesystem, path),
            filesystems.local_file(path)
            if self.is_local
            else filesystems.remote_file(filesystem, path) as file,
        ):
            yield file
        _written.get([]).append(self)

    def copy_to(self, target: Location) -> None:
        """Copy a file that will not change again: by a hard link or on the server, where possible."""
        with self._resolved() as (source_system, source), target._resolved() as (target_system, path):
            if self.is_local and target.is_local:
                with filesystems.replacing(Path(path)) as draft:
                    try:
                        os.link(os.path.realpath(source), draft)
                    except OSError:
                        shutil.copyfile(source, draft)
            elif source_system is target_system and filesystems.finishes_copies(source_system):
                source_system.cp_file(source, path)
            else:
                with self.open() as reading, target.create() as writing:
                    shutil.copyfileobj(reading, writing, _CHUNK_BYTES)
        _written.get([]).append(target)

    def local(self) -> Path:
        """The file on this machine's disk, downloaded once if it is remote."""
        if self.is_local:
            return Path(self.url)
        path = scratch_folder() / digest([self.url, self.version()]) / self.name
        if not path.exists():
            self.copy_to(Location(str(path)))
        return path

    def read_bytes(self) -> bytes:
        with self._resolved() as (filesystem, path):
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

    def mapped(self, *, read_only: bool = False) -> Array:
        """The file's bytes, mapped into memory. A read-only map keeps no descriptor open."""
        if read_only:
            with pa.memory_map(str(self.local())) as file:
                return np.frombuffer(file.read_buffer(), np.uint8)
        return np.asarray(np.memmap(self.local(), np.uint8, "c"))

    def read_arrays(self, *, read_only: bool = False) -> dict[str, Array]:
        """Map a safetensors file into memory, so that workers share it and touch only what they use.

        The library's NumPy loader copies, hence the few lines of its format here.
        """
        data = self.mapped(read_only=read_only)
        start = 8 + int(data[:8].view("<u8")[0])
        header = json.loads(data[8:start].tobytes())
        return {
            name: data[start:][slice(*entry["data_offsets"])]
            .view(_DTYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in header.items()
            if name != "__metadata__"
        }

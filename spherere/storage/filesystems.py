"""Where fsspec's file systems differ: their URLs, their errors, and how a file comes to appear whole."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec import AbstractFileSystem

_CHAINED = re.compile(r"::\w+://|^(zip|tar)://")
_QUERY_IN_PATH = re.compile(r"://[^/]*/.*\?")
_CLIENT_LIBRARIES = ("aiohttp", "azure", "botocore", "gcsfs", "google", "requests")
_CONTENT_VERSIONS = ("ETag", "etag", "generation")


def connect(url: str) -> tuple[AbstractFileSystem, str]:
    """A URL's file system and its path there. Other processes write too, so no listing is remembered."""
    if _CHAINED.search(url):
        return fsspec.core.url_to_fs(url, use_listings_cache=False)
    # url_to_fs would take a :: in a name for a chain of file systems.
    kind = fsspec.get_filesystem_class(url.partition("://")[0])
    path = kind._strip_protocol(url)
    if _QUERY_IN_PATH.search(url) and "?" not in path:
        raise ValueError("this storage would cut the path at its ?, and so reach another file.")
    return kind(**kind._get_kwargs_from_urls(url), use_listings_cache=False), path


@contextmanager
def as_os_errors() -> Iterator[None]:
    """The stores' clients raise errors of their own, for missing credentials or a dead endpoint."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) or not type(error).__module__.startswith(_CLIENT_LIBRARIES):
            raise
        raise OSError(str(error).partition("\n")[0]) from error


def is_object_store(filesystem: AbstractFileSystem) -> bool:
    """Object stores have no folders to make or move, and an upload there appears whole."""
    return bool(filesystem.async_impl)


def finishes_copies(filesystem: AbstractFileSystem) -> bool:
    """Whether a copy on the server is whole when the call returns. Azure's has only started."""
    return type(filesystem).__module__.startswith(("s3fs", "gcsfs"))


def content_version(info: Mapping[str, Any]) -> str | None:
    """The store's own mark of a file's content, if it keeps one."""
    return next((str(info[key]).strip('"') for key in _CONTENT_VERSIONS if info.get(key)), None)


def version_of(info: Mapping[str, Any]) -> str:
    """Changes whenever a file is written to, and stays when it is linked or moved."""
    return f"{info['size']}:{content_version(info) or info.get('mtime') or info.get('modificationTime', '')}"


@contextmanager
def remote_file(filesystem: AbstractFileSystem, path: str) -> Iterator[IO[bytes]]:
    """Not every file system has fsspec's `autocommit=False`: HDFS lacks it, and Azure ignores it."""
    if is_object_store(filesystem):
        with tempfile.NamedTemporaryFile() as draft:
            yield draft.file
            draft.flush()
            filesystem.put_file(draft.name, path)
        return
    folder = path.rpartition("/")[0]
    filesystem.makedirs(folder, exist_ok=True)
    name = f"{folder}/{_draft_name()}"
    try:
        with filesystem.open(name, "wb") as stream:
            yield stream
        if filesystem.exists(path):  # HDFS moves nothing onto a name that is taken
            filesystem.rm_file(path)
        filesystem.mv(name, path)
    except BaseException:
        with suppress(OSError):
            filesystem.rm_file(name)
        raise


@contextmanager
def local_file(path: str) -> Iterator[IO[bytes]]:
    """A link is written through, and a file that is replaced keeps its permissions."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as stream:
            yield stream
        return
    with replacing(Path(os.path.realpath(path))) as draft, draft.open("wb") as stream:
        with suppress(OSError):
            shutil.copymode(path, draft)
        yield stream


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A name beside `target`, which takes its place once it is written."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(_draft_name())
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _draft_name() -> str:
    return f".{uuid.uuid4().hex}.draft"

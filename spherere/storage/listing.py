"""From the file, folder or glob that a user names to the files that it means."""

import glob
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from spherere.errors import InputError
from spherere.storage.location import Info, Location

# Hidden files, Spark's markers, Office's lock files and Windows' folder settings.
NOT_DATA = re.compile(r"(^|/)([._]|~\$|Thumbs\.db$|desktop\.ini$)")

Found = tuple[Location, Info]


def find_files(location: Location, outside: Location | None) -> list[Found]:
    """In order of name, leaving out folder `outside`."""
    try:
        info = location.info()
        if info and info["type"] == "file":
            return [(location, info)]
        if info and info["type"] != "directory":
            raise InputError(f"{location}: is a pipe or a device. Spark's tasks need a file: save it first.")
        if not info and not glob.has_magic(location.url):
            raise InputError(f"{location}: no such file or folder.")
        walk = _Walk(outside if outside and not outside.holds(location) else None)
        found = walk.files(location) if info else walk.matches(*_folder_and_patterns(location))
        files = sorted(found, key=lambda each: each[0].url)
    except PermissionError as error:
        raise InputError(f"{error.filename or location}: cannot be read (permission denied).") from None
    if not files:
        raise InputError(f"{location}: holds no files, apart from the output folder.")
    return files


def _folder_and_patterns(location: Location) -> tuple[Location, list[str]]:
    """The part of a glob that exists as it is written is a name, whatever characters it holds."""
    folder = location.parent
    while glob.has_magic(folder.url) and not folder.is_folder():
        folder = folder.parent
    return folder, location.url.removeprefix(folder.url).strip("/").split("/")


class _Walk:
    """Follows links, and reads a folder once however many lead to it."""

    def __init__(self, outside: Location | None) -> None:
        self.outside, self.visited = outside, set[Location]()

    def files(self, folder: Location) -> Iterator[Found]:
        if folder.real not in self.visited:
            self.visited.add(folder.real)
            for entry in self._entries(folder, "*"):
                yield from self._files_of(*entry)

    def matches(self, folder: Location, patterns: Sequence[str]) -> Iterator[Found]:
        first, *rest = patterns
        if first == "**":
            for file, info in self.files(folder):
                names = file.url.removeprefix(folder.url).strip("/").split("/")
                if any(_starts_with(names[depth:], rest) for depth in range(len(names))):
                    yield file, info
            return
        for entry, info in self._entries(folder, first):
            if not rest:
                yield from self._files_of(entry, info)
            elif info["type"] == "directory":
                yield from self.matches(entry, rest)

    def _files_of(self, entry: Location, info: Info) -> Iterator[Found]:
        if info["type"] == "directory":
            yield from self.files(entry)
        elif info["type"] == "file":
            yield entry, info

    def _entries(self, folder: Location, pattern: str) -> Iterator[Found]:
        # Links come last, so that a folder goes by its own name and not by that of `latest`.
        for name, listed in sorted(folder.entries().items(), key=lambda each: bool(each[1].get("islink"))):
            entry = folder / name
            if NOT_DATA.search(name) or not fnmatchcase(name, pattern):
                continue
            if self.outside and self.outside.holds(entry):
                continue
            info = entry.info() if listed.get("islink") else listed
            if info is None:
                raise InputError(f"{entry}: is a link to nothing.")
            yield entry, info


def _starts_with(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return len(names) >= len(patterns) and all(map(fnmatchcase, names, patterns, strict=False))

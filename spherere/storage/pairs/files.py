"""From the file, folder or glob that a user names to the files that it means."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.location import Location, stamp_of

# Hidden files, Spark's markers, Office's lock files and Windows' folder settings.
_NOT_DATA = re.compile(r"(^|/)([._]|~\$|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True)
class PairFile:
    location: Location
    stamp: str

    def __str__(self) -> str:
        return str(self.location)


def list_files(urls: Sequence[str], outside: Location | None = None) -> list[PairFile]:
    """Every file that the URLs name, in order of name within each, leaving out folder `outside`."""
    files = [file for url in urls for file in _expand(Location.of(url), outside)]
    return list(dict.fromkeys(files))


def _expand(location: Location, outside: Location | None) -> list[PairFile]:
    filesystem, path = location.resolve()
    if filesystem.isfile(path):
        return [PairFile(location, location.stamp())]
    if filesystem.isdir(path):
        root, found = path, filesystem.find(path, detail=True)
    elif glob.has_magic(path):
        root = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
        found = filesystem.glob(path, detail=True)
        for folder in [name for name, info in found.items() if info["type"] == "directory"]:
            found |= filesystem.find(folder, detail=True)
    elif filesystem.exists(path):
        raise InputError(f"{location}: is a pipe or a device. Spark's tasks need a file: save it first.")
    else:
        raise InputError(f"{location}: no such file or folder.")
    prefix = location.url.removesuffix(path)
    files = []
    for name, info in sorted(found.items()):
        file = Location(prefix + name)
        if info.get("islink"):
            info = filesystem.info(name)
        if info["type"] == "file" and not _NOT_DATA.search(name.removeprefix(root)):
            files.append(PairFile(file, stamp_of(info)))
    if outside and not location.url.startswith(f"{outside.url}/"):
        files = [file for file in files if not file.location.url.startswith(f"{outside.url}/")]
    if not files:
        raise InputError(f"{location}: holds no files of pairs, apart from the output folder.")
    return files

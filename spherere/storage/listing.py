"""From the file, folder or glob that a user names to the files that it means."""

import glob
import re

from spherere.errors import InputError
from spherere.storage.location import Location, stamp_of

# Hidden files, Spark's markers, Office's lock files and Windows' folder settings.
NOT_DATA = re.compile(r"(^|/)([._]|~\$|Thumbs\.db$|desktop\.ini$)")


def find_files(location: Location, outside: Location | None) -> dict[Location, str]:
    """Each file with its stamp, in order of name, leaving out folder `outside`."""
    filesystem, path = location.resolve()
    if filesystem.isfile(path):
        return {location: location.stamp()}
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
    files = {}
    for name, info in sorted(found.items()):
        if info.get("islink"):
            info = filesystem.info(name)
        if info["type"] == "file" and not NOT_DATA.search(name.removeprefix(root)):
            files[Location(prefix + name)] = stamp_of(info)
    if outside and not location.url.startswith(f"{outside.url}/"):
        files = {file: stamp for file, stamp in files.items() if not file.url.startswith(f"{outside.url}/")}
    if not files:
        raise InputError(f"{location}: holds no files of pairs, apart from the output folder.")
    return files

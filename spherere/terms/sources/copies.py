"""Copies a source to where executors can reach it."""

import shutil
from collections.abc import Sequence
from typing import Any

from spherere.storage.location import Location
from spherere.terms.sources.fingerprints import folder_stamp, own_stamp

_RECORD = "_copied.json"


def copy_files(origin: Location, files: Sequence[tuple[str, str]], folder: Location) -> str:
    """Returns the copies' stamp. A file there is kept only if it is untouched since it was copied."""
    earlier, record = _read_record(folder), {}
    for name, fingerprint in files:
        copy = folder / name
        if not copy.exists() or earlier.get(name) != [fingerprint, own_stamp(copy)]:
            # Not a hard link, through which a change to either would reach the other.
            with (origin / name).open() as reading, copy.create() as writing:
                shutil.copyfileobj(reading, writing, 2**23)
        record[name] = [fingerprint, own_stamp(copy)]
    if earlier | record != earlier:
        (folder / _RECORD).write_json(earlier | record)
    return folder_stamp(folder, record)


def _read_record(folder: Location) -> dict[str, Any]:
    try:
        return dict((folder / _RECORD).read_json())
    except FileNotFoundError, ValueError, TypeError:
        return {}

"""The files of pairs that a user names."""

from collections.abc import Sequence
from dataclasses import dataclass

from spherere.storage.listing import find_files
from spherere.storage.location import Location


@dataclass(frozen=True)
class PairFile:
    location: Location
    stamp: str
    size: int = 0  # in bytes, if it is known

    def __str__(self) -> str:
        return str(self.location)


def list_files(urls: Sequence[str], outside: Location | None = None) -> list[PairFile]:
    """Every file that the URLs name, in order of name within each, leaving out folder `outside`."""
    found = (find_files(Location.of(url), outside) for url in urls)
    return list(
        dict.fromkeys(
            PairFile(file, file.stamp(info), info["size"] or 0) for files in found for file, info in files
        )
    )

"""Rows spread over several array files, read as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array, grouping
from spherere.storage.location import Location

Arrays = Mapping[str, Array]


@dataclass(frozen=True)
class Shards:
    """Files are mapped when first needed, so a task touches only the rows that it takes."""

    files: tuple[Location | Arrays, ...] = ()
    sizes: tuple[int, ...] = ()

    def __add__(self, other: Shards) -> Shards:
        joined = Shards(self.files + other.files, self.sizes + other.sizes)
        joined._open.update(self._open)
        return joined

    def __len__(self) -> int:
        return sum(self.sizes)

    def __getstate__(self) -> dict[str, object]:
        return {"files": self.files, "sizes": self.sizes}

    @cached_property
    def _open(self) -> dict[int, Arrays]:
        return {}

    def shard(self, number: int, *, keep: bool = True) -> Arrays:
        if number in self._open:
            return self._open[number]
        file = self.files[number]
        arrays = file.read_arrays(read_only=True) if isinstance(file, Location) else file
        return self._open.setdefault(number, arrays) if keep else arrays

    def take(self, rows: Array, names: Sequence[str] | None = None, *, keep: bool = True) -> dict[str, Array]:
        """Unless it is to `keep` them mapped, memory holds one file at a time."""
        starts = np.cumsum([0, *self.sizes])
        order = grouping(rows)
        cuts = np.searchsorted(rows[order], starts)
        numbers = np.flatnonzero(np.diff(cuts))
        like = self.shard(int(numbers[0]) if len(numbers) else 0, keep=keep)
        taken = {
            name: np.empty((len(rows), *like[name].shape[1:]), like[name].dtype) for name in names or like
        }
        for number in numbers:
            places = order[cuts[number] : cuts[number + 1]]
            shard, local = self.shard(int(number), keep=keep), rows[places] - starts[number]
            for name, column in taken.items():
                column[places] = shard[name].take(local, axis=0)
        return taken


def shard_sizes(rows: int, size: int) -> tuple[int, ...]:
    return tuple(min(size, rows - start) for start in range(0, rows, size))

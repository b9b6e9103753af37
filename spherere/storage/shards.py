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

    def __add__(self, other: "Shards") -> "Shards":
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

    def shard(self, number: int) -> Arrays:
        if number not in self._open:
            file = self.files[number]
            self._open[number] = file.read_arrays() if isinstance(file, Location) else file
        return self._open[number]

    def column(self, name: str) -> Array:
        return np.concatenate([self.shard(number)[name] for number in range(len(self.files))])

    def take(self, rows: Array, names: Sequence[str] | None = None) -> dict[str, Array]:
        starts = np.cumsum([0, *self.sizes])
        order = grouping(rows)
        cuts = np.searchsorted(rows[order], starts)
        numbers = np.flatnonzero(np.diff(cuts))
        like = self.shard(int(numbers[0]) if len(numbers) else 0)
        taken = {
            name: np.empty((len(rows), *like[name].shape[1:]), like[name].dtype) for name in names or like
        }
        for number in numbers:
            places = order[cuts[number] : cuts[number + 1]]
            shard, local = self.shard(int(number)), rows[places] - starts[number]
            for name, column in taken.items():
                column[places] = shard[name].take(local, axis=0)
        return taken

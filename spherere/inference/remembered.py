"""The new terms that a loaded model has described. A collection's blocks share most of theirs."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.shards import Arrays, Shards
from spherere.storage.terms import find

_MOST_SHARDS = 64  # each slows every read of the table


@dataclass(frozen=True)
class Remembered:
    table: Shards = field(default_factory=Shards)
    keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # in the table's order
    size: int = 0  # in bytes

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        """The keys, and their rows followed by the -1 that `find` points at for any other."""
        order = np.argsort(self.keys, kind="stable")
        return self.keys[order], np.append(order, -1)

    def rows(self, keys: Array) -> Array:
        """Each key's row of the table, or -1."""
        held, rows = self._sorted
        return rows[find(held, keys)]

    def plus(self, arrays: Arrays) -> Remembered:
        """`arrays` are those of `lexicon.Described`."""
        return Remembered(
            self.table + Shards((arrays,), (len(arrays["keys"]),)),
            np.concatenate([self.keys, arrays["keys"]]),
            self.size + sum(array.nbytes for array in arrays.values()),
        )

    def within(self, memory_mb: int) -> Remembered:
        """Itself, or else a fresh start."""
        fits = self.size <= memory_mb * 2**20 and len(self.table.files) <= _MOST_SHARDS
        return self if fits else Remembered()

"""Counts the rows whose pair had another label in the same file's earlier results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spherere.method.arrays import Array, key_ranges, pair_keys
from spherere.stages.cluster import Shuffle
from spherere.stages.task import Task, stage
from spherere.storage.labelled import Labels
from spherere.storage.location import Location
from spherere.storage.predictions import read_parquet
from spherere.storage.terms import find, term_keys

_PARTS_PER_RANGE = 32


@dataclass(frozen=True)
class Part:
    file: Location
    source: str
    is_earlier: bool


class Rows(NamedTuple):
    is_earlier: bool
    keys: Array  # of the file and the pair
    relations: Array


@dataclass(frozen=True)
class RowsByPair(Shuffle[Rows, list[Rows]]):
    parts: Sequence[Part]
    relations: tuple[str, ...]

    @property
    def senders(self) -> int:
        return len(self.parts)

    @property
    def blocks(self) -> int:
        return -(-len(self.parts) // _PARTS_PER_RANGE)

    def send(self, sender: int) -> Iterator[tuple[int, Rows]]:
        part = self.parts[sender]
        try:
            table = read_parquet(part.file, ["subject", "object", "relation"])
        except (pa.ArrowInvalid, OSError) as error:
            if getattr(error, "errno", None) or not part.is_earlier:
                raise
            return  # a damaged part, which this run replaces
        keys = pair_keys(_keys(table["subject"]), _keys(table["object"])) ^ term_keys([part.source])
        order, relations = np.argsort(keys), Labels(self.relations, None).numbers(table["relation"])
        for number, rows in key_ranges(keys[order], self.blocks):
            yield number, Rows(part.is_earlier, keys[order[rows]], relations[order[rows]])

    def gather(self, block: int, messages: list[Rows]) -> list[Rows]:
        return messages


def _keys(terms: pa.ChunkedArray) -> Array:
    encoded = terms.combine_chunks().dictionary_encode()
    return term_keys(encoded.dictionary)[encoded.indices.to_numpy()]


@stage("Counting changed labels")
def count_changes(task: Task, messages: list[Rows]) -> int:
    earlier = [rows for rows in messages if rows.is_earlier]
    if not earlier:
        return 0
    keys, first = np.unique(np.concatenate([rows.keys for rows in earlier]), return_index=True)
    before, changed = np.concatenate([rows.relations for rows in earlier])[first], 0
    for rows in messages:
        if not rows.is_earlier:
            places = find(keys, rows.keys)
            changed += int(np.count_nonzero((places >= 0) & (before[places] != rows.relations)))
    return changed

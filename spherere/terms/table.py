"""The table of described terms, and pairs as rows of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from spherere.corpus.counts import Evidence
from spherere.method.arrays import Array, grouping, pair_keys
from spherere.method.inputs import Ends
from spherere.method.spelling import code_points
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, find

# The arrays of `lexicon.Described`.
Column = Literal[
    "keys", "nodes", "vectors", "sketches", "sources", "log_lengths", "found",
    "near", "near_weights", "top_cosines", "cosine_moments",
    "probe.directions", "probe.lengths", "probe.usual", "probe.split",
]  # fmt: skip


def table_rows(known_keys: Array, new_keys: Array, keys: Array) -> Array:
    """Where terms are in a table of the known terms followed by the new ones."""
    known = find(known_keys, keys)
    return np.where(known >= 0, known, len(known_keys) + find(new_keys, keys))


@dataclass
class Terms:
    """Some rows of the table. A column is read when it is first asked for, since the screen needs few."""

    table: Shards
    rows: Array
    texts: Texts
    text: Evidence | None = None
    _columns: dict[Column, Array] = field(default_factory=dict)
    _code_points: tuple[Array, Array] | None = None

    def read(self, column: Column) -> Array:
        if column not in self._columns:
            self._columns[column] = self.table.take(self.rows, [column])[column]
        return self._columns[column]

    def code_points(self) -> tuple[Array, Array]:
        self._code_points = self._code_points or code_points(self.texts[:])
        return self._code_points


class Pairs(NamedTuple):
    terms: Terms
    subjects: Array  # places among `terms`
    objects: Array

    def take(self, rows: Array | slice) -> Pairs:
        return Pairs(self.terms, self.subjects[rows], self.objects[rows])

    def keys(self) -> Array:
        keys = self.terms.read("keys")
        return pair_keys(keys[self.subjects], keys[self.objects])

    def ends(self) -> Ends:
        return Ends(self.terms.read("vectors"), self.subjects, self.objects)

    def seen(self) -> Array:
        """(n, 2): whether the subject and the object are in a training pair."""
        return self.terms.read("nodes")[np.stack([self.subjects, self.objects], axis=1)] >= 0

    def texts(self) -> Sequence[tuple[str, str]]:
        return list(zip(self.terms.texts[self.subjects], self.terms.texts[self.objects], strict=True))


@dataclass(frozen=True)
class Block:
    """Pairs as rows of a list of terms, which are in turn rows of a table that starts with the known ones."""

    table: Shards
    table_rows: Array
    texts: Texts
    keys: Array
    subjects: Array
    objects: Array
    text: Evidence | None = None  # what the corpus says of the pairs

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def pair_keys(self) -> Array:
        return pair_keys(self.keys[self.subjects], self.keys[self.objects])

    def pairs(self, rows: Array | slice) -> Pairs:
        subjects, objects = self.subjects[rows], self.objects[rows]
        used = np.zeros(len(self.keys), bool)
        used[subjects] = used[objects] = True
        distinct, places = np.flatnonzero(used), np.cumsum(used) - 1
        terms = Terms(
            self.table, self.table_rows[distinct], Texts(self.texts.strings.take(distinct)), self.text
        )
        return Pairs(terms, places[subjects], places[objects])

    def batches(self, size: int, rows: Array | None = None) -> Iterator[tuple[Array, Pairs]]:
        rows = np.arange(len(self)) if rows is None else rows
        for batch in np.array_split(rows, -(-len(rows) // size)) if len(rows) else ():
            yield batch, self.pairs(batch)

    def by_subject(self, rows: Array) -> Array:
        """The order in which a batch holds the fewest terms, and finds their evidence in the cache."""
        return rows[grouping(self.subjects[rows])]

    def subject_vectors(self, rows: Array) -> Array:
        return self.table.take(self.table_rows[self.subjects[rows]], ["vectors"])["vectors"]

"""Terms as the model sees them: those it was trained on, and new ones described the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from spherere.method.arrays import Array, grouping, pair_keys, unit
from spherere.method.features import Knowledge, Pairs, Terms
from spherere.method.graph import Graph
from spherere.method.neighbours import Reference, neighbourhoods
from spherere.method.space import Space, embed
from spherere.storage.location import Location
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, find


@dataclass(frozen=True)
class Lexicon:
    """The labelled terms are the graph's nodes, numbered in order of their keys."""

    space_file: Location
    graph_file: Location

    @cached_property
    def space(self) -> Space:
        return Space(**self.space_file.read_arrays())

    @cached_property
    def arrays(self) -> dict[str, Array]:
        return self.graph_file.read_arrays()

    @cached_property
    def knowledge(self) -> Knowledge:
        graph = Graph(*(self.arrays[name] for name in Graph._fields))
        columns, sketches, reference = (
            self.arrays[name] for name in ("path_columns", "node_sketches", "reference")
        )
        return Knowledge(graph, columns, sketches, reference, self.space.bounds)

    @cached_property
    def reference(self) -> Reference:
        nodes = self.arrays["reference"]
        return Reference(nodes, unit(self.arrays["node_vectors"][nodes]))

    def batch_size(self, memory_mb: int) -> int:
        """Pairs at a time. Each may bring two terms of its own, with a vector from every source."""
        term_bytes = sum(self.space.basis.shape) + 12 * self.knowledge.kinds + 1000
        return max(memory_mb * 2**20 // (2 * term_bytes + 4000), 64)

    def describe(self, keys: Array, sources: Sequence[Array]) -> dict[str, Array]:
        """The arrays of `Terms`, from each source's raw vectors."""
        arrays, nodes = self.arrays, find(self.arrays["keys"], keys)
        # A term of the validation set alone has no edges, and must look as a new one does.
        nodes[arrays["edge_starts"][nodes] == arrays["edge_starts"][nodes + 1]] = -1
        embedded = embed(self.space, sources)
        near = neighbourhoods(embedded["vectors"], nodes, self.reference)
        return {"keys": keys, "nodes": nodes, **embedded, **near}


@dataclass(frozen=True)
class Block:
    """Pairs as rows of a list of terms, which are in turn rows of a table of described terms."""

    table: Shards
    table_rows: Array
    texts: Texts
    keys: Array
    subjects: Array
    objects: Array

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
        return Pairs(Terms(partial(self._column, distinct)), places[subjects], places[objects])

    def _column(self, terms: Array, name: str) -> Any:
        return self.texts[terms] if name == "texts" else self.table.take(self.table_rows[terms], [name])[name]

    def batches(self, size: int, rows: Array | None = None) -> Iterator[tuple[Array, Pairs]]:
        rows = np.arange(len(self)) if rows is None else rows
        for batch in np.array_split(rows, -(-len(rows) // size)) if len(rows) else ():
            yield batch, self.pairs(batch)

    def by_subject(self, rows: Array) -> Array:
        """The order in which a batch holds the fewest terms, and finds their evidence in the cache."""
        return rows[grouping(self.subjects[rows])]

    def subject_vectors(self, rows: Array) -> Array:
        return self.table.take(self.table_rows[self.subjects[rows]], ["vectors"])["vectors"]


def table_rows(known_keys: Array, new_keys: Array, keys: Array) -> Array:
    """Where terms are in a table of the known terms followed by the new ones."""
    known = find(known_keys, keys)
    return np.where(known >= 0, known, len(known_keys) + find(new_keys, keys))

"""Terms as the model sees them: those it was trained on, and new ones described the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array, pair_keys
from spherere.method.features import Knowledge, Pairs, Terms
from spherere.method.graph import Graph
from spherere.method.neighbours import neighbourhoods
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
        return Knowledge(graph, self.arrays["path_columns"], self.arrays["node_vectors"], self.space.bounds)

    def describe(self, keys: Array, sources: Sequence[Array]) -> dict[str, Array]:
        """The arrays of `Terms`, from each source's raw vectors."""
        arrays, nodes = self.arrays, find(self.arrays["keys"], keys)
        # A term of the validation set alone has no edges, and must look as a new one does.
        nodes[arrays["edge_starts"][nodes] == arrays["edge_starts"][nodes + 1]] = -1
        embedded = embed(self.space, sources)
        near = neighbourhoods(embedded["vectors"], nodes, arrays["node_vectors"], arrays["reference"])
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
        distinct, places = np.unique(
            np.concatenate([self.subjects[rows], self.objects[rows]]), return_inverse=True
        )
        terms = Terms(self.texts[distinct], **self.table.take(self.table_rows[distinct]))
        return Pairs(terms, *np.split(places, 2))

    def batches(self, size: int, rows: Array | None = None) -> Iterator[tuple[Array, Pairs]]:
        rows = np.arange(len(self)) if rows is None else rows
        for start in range(0, len(rows), size):
            yield rows[start : start + size], self.pairs(rows[start : start + size])

    def subject_vectors(self, rows: Array) -> Array:
        return self.table.take(self.table_rows[self.subjects[rows]], ["vectors"])["vectors"]


def table_rows(known_keys: Array, new_keys: Array, keys: Array) -> Array:
    """Where terms are in a table of the known terms followed by the new ones."""
    known = find(known_keys, keys)
    return np.where(known >= 0, known, len(known_keys) + find(new_keys, keys))


def batch_size(memory_mb: int, relations: int, dimension: int) -> int:
    """Pairs at a time. The widest arrays hold a direction and some anchors per relation."""
    bytes_per_pair = 4 * (relations * (dimension + 250) + 6000)
    return int(np.clip(memory_mb * 2**20 // bytes_per_pair, 64, 4096))

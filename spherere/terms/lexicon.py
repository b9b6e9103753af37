"""Terms as the model sees them: those it was trained on, and new ones described the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.method import evidence
from spherere.method.adjacency import Graph
from spherere.method.arrays import Array, unit
from spherere.method.neighbours import Neighbourhoods, Reference, neighbourhoods
from spherere.method.space import Embedded, Space, embed
from spherere.storage.artifact import Artifact, Stored, unprefixed
from spherere.storage.terms import find
from spherere.terms.artifacts import TermGraph, TermSpace


@dataclass(frozen=True)
class Described(Artifact):
    """A row of the term table for each of some terms."""

    keys: Array
    nodes: Array  # in the graph, or -1
    embedded: Embedded = unprefixed()
    neighbourhoods: Neighbourhoods = unprefixed()


@dataclass(frozen=True)
class Knowledge:
    """What the features read from the labelled pairs."""

    graph: Graph
    path_columns: Array
    node_sketches: Array
    reference: Array
    source_bounds: Array

    @property
    def kinds(self) -> int:
        """Of edge: each relation, leaving a term and entering it."""
        return len(self.path_columns)

    @cached_property
    def reference_shares(self) -> tuple[Array, Array]:
        """How each reference term's edges divide among the kinds, and each node's row in that."""
        counts = evidence.edge_counts(self.graph, self.reference, self.kinds)
        places = np.zeros(len(self.node_sketches), np.int32)
        places[self.reference] = np.arange(len(counts))
        return counts / (counts.sum(axis=1, keepdims=True) + 1), places


@dataclass(frozen=True)
class Lexicon:
    stored_space: Stored[TermSpace]
    stored_graph: Stored[TermGraph]

    @cached_property
    def space(self) -> Space:
        return self.stored_space.load().space

    @cached_property
    def known(self) -> TermGraph:
        return self.stored_graph.load()

    @cached_property
    def knowledge(self) -> Knowledge:
        known = self.known
        return Knowledge(
            known.graph, known.path_columns, known.node_sketches, known.reference, self.space.bounds
        )

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self.known.reference, unit(self.known.node_vectors[self.known.reference]))

    def batch_size(self, memory_mb: int) -> int:
        """Pairs at a time. Each may bring two terms of its own, with a vector from every source."""
        term_bytes = sum(self.space.basis.shape) + 12 * self.knowledge.kinds + 1000
        return max(memory_mb * 2**20 // (2 * term_bytes + 4000), 64)

    def describe(self, keys: Array, sources: Sequence[Array]) -> Described:
        """From each source's raw vectors."""
        starts, nodes = self.known.graph.edge_starts, find(self.known.keys, keys)
        # A term of the validation set alone has no edges, and must look as a new one does.
        nodes[starts[nodes] == starts[nodes + 1]] = -1
        embedded = embed(self.space, sources)
        return Described(keys, nodes, embedded, neighbourhoods(embedded.vectors, nodes, self._reference))

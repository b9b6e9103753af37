"""Terms as the model sees them: those it was trained on, and new ones described the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from spherere.method import evidence
from spherere.method.adjacency import Graph
from spherere.method.arrays import Array
from spherere.method.neighbours import Neighbourhoods, Reference, neighbourhoods
from spherere.method.probes import Probed, centred
from spherere.method.space import Embedded, Space, embed
from spherere.storage.artifact import Artifact, Stored, unprefixed
from spherere.storage.terms import find
from spherere.terms import TERMS_PER_SHARD
from spherere.terms.artifacts import TermGraph, TermSpace
from spherere.terms.raw import RawVectors
from spherere.terms.sources import Source


@dataclass(frozen=True)
class Described(Artifact):
    """A row of the term table for each of some terms."""

    keys: Array
    nodes: Array  # in the graph, or -1
    embedded: Embedded = unprefixed()
    neighbourhoods: Neighbourhoods = unprefixed()
    probe: Probed | None = None


@dataclass(frozen=True)
class Knowledge:
    """What the features read from the labelled pairs."""

    graph: Graph
    path_columns: Array
    node_sketches: Array
    reference: Array
    source_bounds: Array
    is_probed: bool = False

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
    def _probe_centre(self) -> Array | None:
        return self.stored_space.load().probe_centre

    @cached_property
    def known(self) -> TermGraph:
        return self.stored_graph.load()

    @cached_property
    def knowledge(self) -> Knowledge:
        known, is_probed = self.known, self._probe_centre is not None
        return Knowledge(
            known.graph,
            known.path_columns,
            known.node_sketches,
            known.reference,
            self.space.bounds,
            is_probed,
        )

    @cached_property
    def _reference(self) -> Reference:
        return Reference(
            self.known.reference, self.known.node_vectors[self.known.reference].astype(np.float32)
        )

    def batch_size(self, memory_mb: int) -> int:
        """Pairs at a time. Each may bring two terms of its own, with a vector from every source."""
        term_bytes = sum(self.space.basis.shape) + 12 * self.knowledge.kinds + 1000
        term_bytes += 0 if self._probe_centre is None else self._probe_centre.size
        return max(memory_mb * 2**20 // (2 * term_bytes + 4000), 64)

    def look_up(
        self, keys: Array, texts: Sequence[str], sources: Sequence[Source], cache: Path, device: str
    ) -> Described:
        """A shard at a time, since the raw vectors take several times the memory."""
        shards = (slice(start, start + TERMS_PER_SHARD) for start in range(0, len(keys), TERMS_PER_SHARD))
        raw = (RawVectors.of_terms(keys[rows], texts[rows], sources, cache, device) for rows in shards)
        return Described.joined(list(map(self.describe, raw)))

    def describe(self, raw: RawVectors) -> Described:
        starts, nodes = self.known.graph.edge_starts, find(self.known.keys, raw.keys)
        # A term of the validation set alone has no edges, and must look as a new one does.
        nodes[starts[nodes] == starts[nodes + 1]] = -1
        embedded, centre = embed(self.space, raw.sources), self._probe_centre
        near = neighbourhoods(embedded.vectors, nodes, self._reference)
        probed = centred(raw.probe, centre) if raw.probe and centre is not None else None
        return Described(raw.keys, nodes, embedded, near, probed)

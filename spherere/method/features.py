"""The prior's inputs beyond the projection features: one dense row per pair."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spherere.config import Features
from spherere.method import evidence
from spherere.method.arrays import Array, pair_keys
from spherere.method.graph import Graph
from spherere.method.neighbours import count_above, part_cosines
from spherere.method.spelling import code_points, spelling_features

# What a column tells of the terms' own labelled pairs. It is zero when that term is unseen.
NEITHER, SUBJECT, OBJECT, BOTH = range(4)
# How well training knows a term: not at all, only on the other side of pairs, or on this side.
UNSEEN, OTHER_SIDE, SAME_SIDE = range(3)
_BATCH = 2048


class Terms:
    """What is known of some terms, a row each: see `space.embed` and `neighbours.neighbourhoods`.

    Each column is fetched when it is first read.
    """

    texts: Sequence[str]
    keys: Array
    nodes: Array  # in the graph, or -1
    vectors: Array
    sketches: Array
    sources: Array
    log_lengths: Array
    found: Array
    near: Array
    near_weights: Array
    top_cosines: Array
    cosine_moments: Array

    def __init__(self, fetch: Callable[[str], Any]) -> None:
        self._fetch = fetch

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, self._fetch(name))

    @cached_property
    def code_points(self) -> tuple[Array, Array]:
        return code_points(self.texts)


class Pairs(NamedTuple):
    terms: Terms
    subjects: Array  # rows of `terms`
    objects: Array

    def take(self, rows: Array | slice) -> "Pairs":
        return Pairs(self.terms, self.subjects[rows], self.objects[rows])

    @property
    def keys(self) -> Array:
        return pair_keys(self.terms.keys[self.subjects], self.terms.keys[self.objects])

    @property
    def seen(self) -> Array:
        """(n, 2): whether the subject and the object are in a training pair."""
        return self.terms.nodes[np.stack([self.subjects, self.objects], axis=1)] >= 0


@dataclass(frozen=True)
class Knowledge:
    """What the features read from the labelled pairs."""

    graph: Graph
    path_columns: Array
    node_sketches: Array
    reference: Array  # the nodes that can be a term's neighbours
    source_bounds: Array

    @property
    def kinds(self) -> int:
        return len(self.path_columns)

    @cached_property
    def reference_shares(self) -> tuple[Array, Array]:
        """How each reference term's edges divide among the kinds, and each node's row in that."""
        counts = evidence.edge_counts(self.graph, self.reference, self.kinds)
        places = np.zeros(len(self.node_sketches), np.int32)
        places[self.reference] = np.arange(len(counts))
        return counts / (counts.sum(axis=1, keepdims=True) + 1), places


class PairFeatures:
    """The features of many pairs, a batch at a time. What depends on one term is computed once."""

    def __init__(self, knowledge: Knowledge, pairs: Pairs, settings: Features) -> None:
        self.knowledge, self.pairs, self.settings = knowledge, pairs, settings
        self.graph, self.kinds, self.terms = knowledge.graph, knowledge.kinds, pairs.terms

    def batches(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(self.pairs.subjects), _BATCH):
            rows = slice(start, start + _BATCH)
            groups = [columns for _, columns in self._groups(rows)]
            yield rows, np.concatenate(groups, axis=1, dtype=np.float32)

    def needs(self) -> Array:
        """For each column, whose evidence it needs."""
        groups = self._groups(slice(0))
        return np.concatenate([np.full(columns.shape[1], need, np.uint8) for need, columns in groups])

    def _groups(self, rows: slice) -> Iterator[tuple[int, Array]]:
        _, subjects, objects = self.pairs.take(rows)
        yield NEITHER, np.zeros((len(subjects), 0), np.float32)
        if self.settings.interactions:
            yield from ((NEITHER, columns) for columns in self._interactions(subjects, objects))
        if self.settings.spelling:
            yield NEITHER, spelling_features(*self.terms.code_points, subjects, objects)
        if self.settings.evidence:
            yield from self._evidence(subjects, objects)
        if self.settings.votes:
            yield from self._votes(subjects, objects)

    @cached_property
    def _crowding(self) -> Array:
        top, spread = self.terms.top_cosines, self.terms.cosine_moments[:, 1]
        return np.column_stack(
            [top[:, 0], top[:, :10].mean(axis=1), top[:, -1], spread, self.terms.log_lengths]
        )

    @cached_property
    def _near_shares(self) -> Array:
        return evidence.near_term_shares(
            *self.knowledge.reference_shares, self.terms.near, self.terms.near_weights
        )

    def _interactions(self, subjects: Array, objects: Array) -> Iterator[Array]:
        terms = self.terms
        cosine = part_cosines(terms.vectors, np.array([0, terms.vectors.shape[1]]), subjects, objects)
        yield cosine
        yield part_cosines(terms.sources, self.knowledge.source_bounds, subjects, objects)
        for rows in (subjects, objects):
            mean, spread = np.hsplit(terms.cosine_moments.take(rows, axis=0), 2)
            yield (cosine - mean) / np.maximum(spread, 0.01)
            # The other term's rank among this one's neighbours. The margin covers int8's rounding.
            yield log_count(count_above(terms.top_cosines, rows, cosine[:, 0] + 0.005))
            yield self._crowding.take(rows, axis=0)

    def _evidence(self, subjects: Array, objects: Array) -> Iterator[tuple[int, Array]]:
        graph, kinds, partners = self.graph, self.kinds, self.knowledge.node_sketches
        x, y = self.terms.nodes[subjects], self.terms.nodes[objects]
        direct, reverse = np.hsplit(evidence.edges_between(graph, x, y, kinds), 2)
        sides = (
            (SUBJECT, x, y, objects, slice(kinds // 2)),
            (OBJECT, y, x, subjects, slice(kinds // 2, None)),
        )
        for need, own, other, other_rows, own_edge in sides:
            counts = evidence.edge_counts(graph, own, kinds)
            counts[:, own_edge] -= direct
            total = counts @ np.ones((kinds, 1), np.float32)
            for columns in (
                log_count(counts),
                counts > 0,
                counts / np.maximum(total, 1),
                total > 0,
                log_count(total),
            ):
                yield need, columns
            sketches, every = self.terms.sketches.take(other_rows, axis=0), np.ones(kinds, bool)
            yield need, evidence.partner_likeness(graph, partners, own, other, sketches, every)
        yield BOTH, reverse
        yield BOTH, log_count(evidence.path_counts(graph, x, y, self.knowledge.path_columns))

    def _votes(self, subjects: Array, objects: Array) -> Iterator[tuple[int, Array]]:
        nodes, kinds, near = (
            self.terms.nodes,
            self.kinds,
            (self.graph, self.terms.near, self.terms.near_weights),
        )
        yield NEITHER, self._near_shares.take(subjects, axis=0)
        yield NEITHER, self._near_shares.take(objects, axis=0)
        yield OBJECT, np.sqrt(evidence.near_term_votes(*near, subjects, nodes[objects], kinds))
        yield SUBJECT, np.sqrt(evidence.near_term_votes(*near, objects, nodes[subjects], kinds))
        yield NEITHER, np.sqrt(evidence.near_pair_votes(*near, nodes, subjects, objects, kinds))


def log_count(counts: Array) -> Array:
    """NumPy's log is vectorised, and its log1p is not."""
    return np.log(counts + 1)


def familiarity(knowledge: Knowledge, pairs: Pairs) -> Array:
    """(n, 2): UNSEEN, OTHER_SIDE or SAME_SIDE, for the subject and the object."""
    leaves, enters = evidence.edge_sides(knowledge.graph, pairs.terms.nodes, knowledge.kinds)
    return pairs.seen.astype(np.int8) + np.stack([leaves[pairs.subjects], enters[pairs.objects]], axis=1)


def hidden_terms(count: int, share: float, rng: np.random.Generator) -> Array:
    """For each of `count` pairs, which term to treat as unseen: NEITHER, SUBJECT or OBJECT."""
    return np.array([SUBJECT, OBJECT, NEITHER], np.uint8)[np.digitize(rng.random(count), [share, 2 * share])]


def hide(features: Array, needs: Array, hidden: Array) -> Array:
    """The features that the pairs would have if training had never seen their hidden terms."""
    visible: Array = features * ((needs & hidden[:, None]) == 0)
    return visible

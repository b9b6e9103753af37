"""The prior's inputs beyond the projection features: one dense row per pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spherere.config import Features
from spherere.method import evidence
from spherere.method.arrays import Array, pair_keys
from spherere.method.graph import Graph
from spherere.method.neighbours import part_cosines
from spherere.method.spelling import code_points, spelling_features

# What a column tells of the terms' own labelled pairs. It is zero when that term is unseen.
NEITHER, SUBJECT, OBJECT, BOTH = range(4)
# How well training knows a term: not at all, only on the other side of pairs, or on this side.
UNSEEN, OTHER_SIDE, SAME_SIDE = range(3)


@dataclass(frozen=True)
class Terms:
    """What is known of some terms, a row each: see `space.embed` and `neighbours.neighbourhoods`."""

    texts: Sequence[str]
    keys: Array
    nodes: Array  # in the graph, or -1
    vectors: Array
    sources: Array
    log_lengths: Array
    found: Array
    near: Array
    near_weights: Array
    top_cosines: Array
    cosine_moments: Array


class Pairs(NamedTuple):
    terms: Terms
    subjects: Array  # rows of `terms`
    objects: Array

    @property
    def keys(self) -> Array:
        return pair_keys(self.terms.keys[self.subjects], self.terms.keys[self.objects])

    @property
    def seen(self) -> Array:
        """(n, 2): whether the subject and the object are in a training pair."""
        return self.terms.nodes[np.stack([self.subjects, self.objects], axis=1)] >= 0


class Knowledge(NamedTuple):
    """What the features read from the labelled pairs."""

    graph: Graph
    path_columns: Array
    node_vectors: Array
    source_bounds: Array


def pair_features(knowledge: Knowledge, pairs: Pairs, settings: Features) -> tuple[Array, Array]:
    """(n, columns) features, and for each column whose evidence it needs."""
    groups = [(NEITHER, np.zeros((len(pairs.subjects), 0), np.float32))]
    if settings.interactions:
        groups += [(NEITHER, columns) for columns in _interactions(knowledge, pairs)]
    if settings.spelling:
        groups.append((NEITHER, spelling_features(*code_points(pairs.terms.texts), *pairs[1:])))
    if settings.evidence:
        groups += _evidence(knowledge, pairs)
    if settings.votes:
        groups += _votes(knowledge, pairs)
    needs = np.concatenate([np.full(columns.shape[1], need, np.uint8) for need, columns in groups])
    return np.concatenate([columns for _, columns in groups], axis=1, dtype=np.float32), needs


def familiarity(knowledge: Knowledge, pairs: Pairs) -> Array:
    """(n, 2): UNSEEN, OTHER_SIDE or SAME_SIDE, for the subject and the object."""
    counts = evidence.edge_counts(knowledge.graph, pairs.terms.nodes, len(knowledge.path_columns))
    leaves, enters = (side.sum(axis=1) > 0 for side in np.hsplit(counts, 2))
    return pairs.seen.astype(np.int8) + np.stack([leaves[pairs.subjects], enters[pairs.objects]], axis=1)


def hidden_terms(count: int, share: float, rng: np.random.Generator) -> Array:
    """For each of `count` pairs, which term to treat as unseen: NEITHER, SUBJECT or OBJECT."""
    return np.array([SUBJECT, OBJECT, NEITHER], np.uint8)[np.digitize(rng.random(count), [share, 2 * share])]


def hide(features: Array, needs: Array, hidden: Array) -> Array:
    """The features that the pairs would have if training had never seen their hidden terms."""
    visible: Array = features * ((needs & hidden[:, None]) == 0)
    return visible


def _interactions(knowledge: Knowledge, pairs: Pairs) -> Iterator[Array]:
    terms, subjects, objects = pairs
    cosine = part_cosines(terms.vectors, np.array([0, terms.vectors.shape[1]]), subjects, objects)
    yield cosine
    yield part_cosines(terms.sources, knowledge.source_bounds, subjects, objects)
    top, (mean, spread) = terms.top_cosines, terms.cosine_moments.T
    crowding = np.column_stack([top[:, 0], top[:, :10].mean(axis=1), top[:, -1], spread, terms.log_lengths])
    for rows in (subjects, objects):
        yield (cosine - mean[rows, None]) / np.maximum(spread[rows, None], 0.01)
        # The other term's rank among this one's neighbours. The margin covers int8's rounding.
        yield np.log1p((top[rows] > cosine + 0.005).sum(axis=1, keepdims=True, dtype=np.float32))
        yield crowding[rows]


def _evidence(knowledge: Knowledge, pairs: Pairs) -> Iterator[tuple[int, Array]]:
    graph, kinds = knowledge.graph, len(knowledge.path_columns)
    x, y = pairs.terms.nodes[pairs.subjects], pairs.terms.nodes[pairs.objects]
    direct, reverse = np.hsplit(evidence.edges_between(graph, x, y, kinds), 2)
    sides = (
        (SUBJECT, x, y, pairs.objects, slice(kinds // 2)),
        (OBJECT, y, x, pairs.subjects, slice(kinds // 2, None)),
    )
    for need, own, other, other_rows, own_edge in sides:
        counts = evidence.edge_counts(graph, own, kinds)
        counts[:, own_edge] -= direct
        total = counts.sum(axis=1, keepdims=True)
        for columns in (
            np.log1p(counts),
            counts > 0,
            counts / np.maximum(total, 1),
            total > 0,
            np.log1p(total),
        ):
            yield need, columns
        other_vectors = pairs.terms.vectors[other_rows]
        yield (
            need,
            evidence.partner_likeness(graph, knowledge.node_vectors, own, other, other_vectors, kinds),
        )
    yield BOTH, reverse
    yield BOTH, np.log1p(evidence.path_counts(graph, x, y, knowledge.path_columns))


def _votes(knowledge: Knowledge, pairs: Pairs) -> Iterator[tuple[int, Array]]:
    graph, kinds, terms = knowledge.graph, len(knowledge.path_columns), pairs.terms
    nodes, near, weights = (
        (column[pairs.subjects], column[pairs.objects])
        for column in (terms.nodes, terms.near, terms.near_weights)
    )
    shares = evidence.near_term_shares(graph, terms.near, terms.near_weights, kinds)
    yield NEITHER, shares[pairs.subjects]
    yield NEITHER, shares[pairs.objects]
    yield OBJECT, np.sqrt(evidence.near_term_votes(graph, near[0], weights[0], nodes[1], kinds))
    yield SUBJECT, np.sqrt(evidence.near_term_votes(graph, near[1], weights[1], nodes[0], kinds))
    yield NEITHER, np.sqrt(evidence.near_pair_votes(graph, nodes, near, weights, kinds))

"""Anchors: labelled pairs whose frozen vectors hold every other pair's in one frame."""

from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array, grouping, rank_in_group, unit
from spherere.method.weights import closeness, directions

_NEGLIGIBLE = 0.001  # most of a pair's relations are less likely, and each would cost a projection
_BATCH = 2048


class Anchors(NamedTuple):
    keys: Array
    relations: Array
    subject_vectors: Array
    vectors: Array
    contexts: Array


def choose_anchors(relations: Array, labelled: Array, visits: Array, per_relation: int) -> Array:
    """The rows of each relation's most visited labelled pairs, whose vectors are the best trained."""
    rows = np.flatnonzero(labelled)
    return rows[rank_in_group(relations[rows], -visits[rows]) < per_relation]


class FoldIn:
    """The mean of the anchors' vectors under Table 1's weights, at unit length.

    A pair's vector depends only on the model and the pair. No pair is its own anchor, or its vector
    would tell its label.
    """

    def __init__(self, anchors: Anchors, projections: Array) -> None:
        self.projections, self.dimension = projections, anchors.vectors.shape[1]
        groups = [
            Anchors(*(column[anchors.relations == m] for column in anchors)) for m in range(len(projections))
        ]
        self.groups = [
            (group.keys, directions(projection, group.subject_vectors), unit(group.vectors))
            for group, projection in zip(groups, projections, strict=True)
        ]

    def __call__(self, term_vectors: Array, subjects: Array, probabilities: Array, keys: Array) -> Array:
        vectors = np.zeros((len(keys), self.dimension), np.float32)
        order = grouping(subjects)  # a subject is projected once for all its pairs
        for relation, likelihood in enumerate(probabilities.T):
            likely = order[likelihood[order] >= _NEGLIGIBLE]
            for start in range(0, len(likely), _BATCH):
                rows = likely[start : start + _BATCH]
                pull = self._pull(relation, term_vectors, subjects[rows], keys[rows])
                vectors[rows] += pull * likelihood[rows, None]
        return unit(vectors)

    def _pull(self, relation: int, term_vectors: Array, subjects: Array, keys: Array) -> Array:
        anchor_keys, anchor_directions, anchor_vectors = self.groups[relation]
        distinct, places = np.unique(subjects, return_inverse=True)
        weights = closeness(directions(self.projections[relation], term_vectors[distinct]), anchor_directions)
        pull = (weights @ anchor_vectors).take(places, axis=0)
        own = np.flatnonzero(np.isin(keys, anchor_keys))
        # Not quite zero, so that the only anchor of a relation still gets a vector.
        pull[own] = np.where(keys[own, None] == anchor_keys, 1e-9, weights[places[own]]) @ anchor_vectors
        return pull

"""Anchors: labelled pairs whose frozen vectors hold every other pair's in one frame."""

from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array, one_hot, rank_in_group, unit
from spherere.method.weights import PairSet, pair_set, pair_weights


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


def anchor_set(anchors: Anchors, projections: Array) -> PairSet:
    count = len(anchors.keys)
    probabilities = one_hot(anchors.relations, len(projections))
    return pair_set(
        projections, anchors.subject_vectors, np.arange(count), probabilities, np.ones(count, bool)
    )


def fold_in(pairs: PairSet, keys: Array, anchors: Anchors, anchor_pairs: PairSet) -> Array:
    """The mean of the anchors' vectors under Table 1's weights, at unit length.

    No pair is its own anchor, or its vector would tell its label.
    """
    weights = pair_weights(pairs, anchor_pairs)
    rows = np.flatnonzero(np.isin(keys, anchors.keys))
    # Not quite zero, so that the only anchor of a relation still gets a vector.
    weights[rows] = np.where(keys[rows, None] == anchors.keys, 1e-9, weights[rows])
    return unit(weights @ unit(anchors.vectors))

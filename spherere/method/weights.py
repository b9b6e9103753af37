"""Pairwise weights between pairs (Table 1).

All five rows are w = ½ Σₘ pᵢₘ pⱼₘ (1 + cosₘ), with p one-hot for a labelled pair and the cosine
taken as 1 between two labelled pairs. The cosine depends only on the two subjects and on m.
"""

from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array, unit


class PairSet(NamedTuple):
    """Pairs as Table 1 sees them."""

    directions: Array  # (|R|, distinct subjects, d): unit(x·Mₘ - x)
    subjects: Array  # (n,) rows of `directions`
    probabilities: Array  # (n, |R|)
    labelled: Array  # (n,) bool


def pair_set(
    projections: Array, term_vectors: Array, subjects: Array, probabilities: Array, labelled: Array
) -> PairSet:
    """Project each distinct subject once. `subjects` are rows of `term_vectors`."""
    distinct, rows = np.unique(subjects, return_inverse=True)
    x = unit(term_vectors[distinct])
    directions = np.empty((len(projections), *x.shape), np.float32)
    for relation, projection in enumerate(projections):
        directions[relation] = unit(x @ projection - x)
    return PairSet(directions, rows, np.ascontiguousarray(probabilities, np.float32), labelled)


def pair_weights(left: PairSet, right: PairSet) -> Array:
    """w between every pair on the left and every pair on the right, as (n, k)."""
    weights = np.zeros((len(right.subjects), len(left.subjects)), np.float32)
    for relation, directions in enumerate(left.directions):
        holders = np.flatnonzero(right.probabilities[:, relation])
        by_subject = right.directions[relation, right.subjects[holders]] @ directions.T
        closeness = np.take((1 + by_subject) / 2, left.subjects, axis=1)
        closeness[np.ix_(right.labelled[holders], left.labelled)] = 1
        closeness *= left.probabilities[:, relation]
        weights[holders] += closeness * right.probabilities[holders, relation, None]
    return weights.T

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


def directions(projection: Array, subject_vectors: Array) -> Array:
    """unit(x·M - x) for each subject x."""
    x = subject_vectors.astype(np.float32)
    moved = x @ projection
    moved -= x
    return unit(moved)


def closeness(left: Array, right: Array) -> Array:
    """(1 + cos)/2 between two sets of `directions`."""
    return (1 + left @ right.T) / 2


def pair_set(
    projections: Array, term_vectors: Array, subjects: Array, probabilities: Array, labelled: Array
) -> PairSet:
    """Project each distinct subject once. `subjects` are rows of `term_vectors`."""
    distinct, rows = np.unique(subjects, return_inverse=True)
    projected = np.empty((len(projections), len(distinct), term_vectors.shape[1]), np.float32)
    for relation, projection in enumerate(projections):
        projected[relation] = directions(projection, term_vectors[distinct])
    return PairSet(projected, rows, np.ascontiguousarray(probabilities, np.float32), labelled)


def pair_weights(pairs: PairSet) -> Array:
    """w between every two pairs, as (n, n)."""
    weights = np.zeros((len(pairs.subjects),) * 2, np.float32)
    for projected, likelihood in zip(pairs.directions, pairs.probabilities.T, strict=True):
        close = closeness(projected[pairs.subjects], projected[pairs.subjects])
        close[np.ix_(pairs.labelled, pairs.labelled)] = 1
        weights += close * np.outer(likelihood, likelihood)
    return weights

"""The patterns that the labelled pairs show most, and their principal directions. No label is read."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
lazy from sklearn.utils.extmath import randomized_svd

from spherere.corpus.meetings import ADJACENT, FIXED_PATTERNS, NEAR
from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact
from spherere.storage.terms import Texts, find

_PATTERNS, _DIRECTIONS, _LEAST_PAIRS = 1000, 48, 3
_UNSURE = 2  # added to a pair's count of meetings, so that one meeting says little


@dataclass(frozen=True)
class PatternSpace(Artifact):
    PART = "patterns"

    patterns: Array  # sorted
    basis: Array  # (2 × patterns, directions)
    language: Texts  # whose inflections were looked for
    corpus: Texts  # its names, to remind whoever leaves it out

    def project(self, counts: scipy.sparse.coo_array) -> Array:
        return _shares(counts, self.patterns) @ self.basis


def fixed_counts(counts: scipy.sparse.coo_array) -> Array:
    """(pairs, FIXED_PATTERNS, 2) from `Evidence.patterns`."""
    fixed, kept = np.zeros((counts.shape[0], 2 * FIXED_PATTERNS), np.float32), counts.col < 2 * FIXED_PATTERNS
    fixed[counts.row[kept], counts.col[kept]] = counts.data[kept]
    return fixed.reshape(-1, FIXED_PATTERNS, 2)


def meetings_in(counts: scipy.sparse.coo_array) -> Array:
    """How often each pair's terms share a sentence."""
    return fixed_counts(counts)[:, : ADJACENT + 1].sum(axis=(1, 2))


def _shares(counts: scipy.sparse.coo_array, patterns: Array) -> scipy.sparse.csr_array:
    """The root of each pattern's share of a pair's meetings."""
    places, near = find(patterns, counts.col >> 1), fixed_counts(counts)[:, NEAR].sum(axis=1)
    rows, columns, values = (
        each[places >= 0] for each in (counts.row, 2 * places + (counts.col & 1), counts.data)
    )
    shape = counts.shape[0], 2 * len(patterns)
    return scipy.sparse.csr_array((np.sqrt(values / (near[rows] + _UNSURE)), (rows, columns)), shape)


def fit_patterns(counts: scipy.sparse.coo_array) -> tuple[Array, Array]:
    """A `PatternSpace`'s patterns and basis."""
    shown = np.unique((counts.col.astype(np.int64) >> 1) << 32 | counts.row) >> 32
    patterns, pairs = np.unique(shown[shown >= FIXED_PATTERNS], return_counts=True)
    commonest = np.argsort(-pairs, kind="stable")[: min(_PATTERNS, np.sum(pairs >= _LEAST_PAIRS))]
    if not len(patterns := np.sort(patterns[commonest]).astype(np.int32)):
        return patterns, np.zeros((0, 0), np.float32)
    shares = _shares(counts, patterns)
    spread = np.sqrt((shares.power(2).mean(axis=0) - shares.mean(axis=0) ** 2).clip(0))
    scale = (spread + 0.02) ** -0.5  # halfway to equal weights for rare and common patterns
    directions = randomized_svd((shares * scale).tocsr(), min(_DIRECTIONS, *shares.shape), random_state=0)[2]
    return patterns, (scale[:, None] * directions.T).astype(np.float32)

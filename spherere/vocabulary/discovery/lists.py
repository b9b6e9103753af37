"""Each term's candidates: with their features, and then with their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact

_LARGEST = 50


@dataclass(frozen=True)
class Rows(Artifact):
    def take(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Lists(Rows):
    terms: Array  # (n,) labels; an entry's number is that of its preferred label
    candidates: Array  # (n, c) entries, and -1 where there are no more
    is_new: Array  # (n, c)
    features: Array  # (n, c, f)
    ties: Array  # (n, c, c) as bits: whether the second candidate is the first's parent, or the same concept
    right: Array  # (n, c, questions); known only in rehearsal
    is_known: Array  # (n,): in rehearsal, whether it names a known concept, be that a candidate or not
    weights: Array  # (n,): how much like a real new term each is

    def narrowed(self, places: Array) -> Self:
        """With only the candidates at (n, fewer) `places`."""
        rows = np.arange(len(places))[:, None]
        ties = np.unpackbits(self.ties[rows, places], axis=2)
        return replace(
            self,
            candidates=self.candidates[rows, places],
            is_new=self.is_new[rows, places],
            features=self.features[rows, places],
            ties=np.packbits(np.take_along_axis(ties, places[:, None], axis=2), axis=2),
            right=self.right[rows, places],
        )


@dataclass(frozen=True)
class Scored(Rows):
    """A row for each candidate and question that is worth keeping."""

    lists: Array  # tells apart the lists of one term: it is hidden several times
    terms: Array
    candidates: Array
    is_new: Array
    questions: Array
    signs: Array  # (n, s): what confidence is worked out from, the ranker's logit first
    right: Array
    is_known: Array  # of the term

    @classmethod
    def none(cls) -> Self:
        numbers, marks = np.empty(0, np.int32), np.empty(0, bool)
        return cls(numbers, numbers, numbers, marks, numbers, np.empty((0, 2), np.float32), marks, marks)


def stacked(columns: Sequence[Array], candidates: Array) -> Array:
    """Columns of one value a term, or one a candidate, as features."""
    features = np.empty((len(columns), *candidates.shape), np.float32)
    for at, column in enumerate(columns):
        features[at] = column if column.ndim == 2 else column[:, None]
    features *= candidates >= 0
    return np.ascontiguousarray(features.clip(-_LARGEST, _LARGEST).transpose(1, 2, 0), np.float16)


def behind_the_best(column: Array, candidates: Array) -> Array:
    return column - np.max(column, axis=1, keepdims=True, where=candidates >= 0, initial=-1)

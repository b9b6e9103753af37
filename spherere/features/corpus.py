"""How the user's text joins two terms. Every column is zero if it lacks either."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from spherere.corpus.meetings import NEAR
from spherere.corpus.patterns import fixed_counts, meetings_in
from spherere.features.group import MEETING, TEXT, Columns, FeatureGroup, log_count
from spherere.method.arrays import Array

_SENTENCE, _NEAR_SHARE = 25, 1 / 3  # roughly: its words, and how many of its pairs of words are near
_RARE = 5


class Group(FeatureGroup):
    """It has no columns in a model that was trained without a corpus."""

    @cached_property
    def _numbers(self) -> Array:
        assert self.terms.text
        return self.terms.text.numbers(self.terms.read("keys"))

    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        if not (text := self.terms.text):
            return
        assert text.space
        counts = text.patterns(self._numbers[subjects], self._numbers[objects], words=True)
        fixed = fixed_counts(counts)
        x, y, expected = self._frequencies(subjects, objects)
        met, near = meetings_in(counts)[:, None], fixed[:, NEAR].sum(axis=1)[:, None]
        fixed = fixed.reshape(len(subjects), 2 * fixed.shape[1])
        named = {
            "meetings by kind": log_count(fixed),
            "shares of those kinds": np.sqrt(fixed / (met + 2)),
            "meetings by chance": log_count(expected),
            "meetings beyond chance": log_count(met) - log_count(expected),
            "near meetings beyond chance": log_count(near) - log_count(expected * _NEAR_SHARE),
            "they meet": met > 0,
            "shares of each term's mentions": np.sqrt(met / (np.hstack([x, y]) + _RARE)),
            "the subject is commoner": (log_count(x) - log_count(y)) * (met > 0),
            "patterns": text.space.project(counts),
        }
        for name, values in named.items():
            yield Columns(name, values, TEXT | MEETING if name == "they meet" else TEXT)

    def screen_columns(
        self, subjects: Array, objects: Array, known: Array, unrelated: int
    ) -> Iterator[Columns]:
        if text := self.terms.text:
            fixed = fixed_counts(text.patterns(self._numbers[subjects], self._numbers[objects]))
            yield Columns("meetings by kind", log_count(fixed.sum(axis=2)), TEXT)
            yield Columns("meetings by chance", log_count(self._frequencies(subjects, objects)[2]), TEXT)

    def _frequencies(self, subjects: Array, objects: Array) -> tuple[Array, Array, Array]:
        """Of each term, and how often the two would share a sentence by chance."""
        text = self.terms.text
        assert text
        x, y = (text.frequencies[self._numbers[side], None] for side in (subjects, objects))
        return x, y, x * y * np.float32(_SENTENCE / max(text.words, 1))

"""Finds terms among tokens, by an Aho-Corasick automaton over the numbers of their words."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from spherere.corpus.forms import inflector
from spherere.corpus.tokens import CAPITALS, Tokens, phrase_hashes, places_among
from spherere.method.arrays import Array

_WIDTH = 4  # bytes a word
_LONGEST_ACRONYM = 5


class Mentions(NamedTuple):
    """In order of their ends. They may overlap, so that what is found of a term depends on no other."""

    terms: Array
    starts: Array  # in tokens
    ends: Array


class Forms(NamedTuple):
    words: Array  # the hashes of the distinct words
    spelled: Array  # the forms' words in a row, as places among those
    bounds: Array
    owners: Array  # each form's term
    acronyms: Array  # marks the forms that must be in capitals, so that WHO is not who

    @classmethod
    def of(cls, labels: Sequence[str], language: str) -> Self:
        each = [sorted(inflector(language).forms(label)) for label in labels]
        is_acronym = [
            len(label) <= _LONGEST_ACRONYM and label.isalpha() and label[1:].isupper() for label in labels
        ]
        hashes, phrases = phrase_hashes([*forms for forms in each])
        words, spelled = np.unique(hashes, return_inverse=True)
        label_of = np.arange(len(labels)).repeat(list(map(len, each)))
        bounds = np.searchsorted(phrases, np.arange(len(label_of) + 1)).tolist()
        # Two spellings may be the same tokens, and one of only dashes has none.
        distinct = {
            (owner, spelled[start:stop].tobytes()): form
            for form, (owner, (start, stop)) in enumerate(
                zip(label_of.tolist(), itertools.pairwise(bounds), strict=True)
            )
            if stop > start
        }
        kept = np.array(sorted(distinct.values()), np.int64)
        return cls(
            words,
            spelled[np.isin(phrases, kept)].astype(np.uint32),
            np.concatenate([[0], np.diff(bounds)[kept].cumsum()]).astype(np.int64),
            label_of[kept].astype(np.int32),
            np.array(is_acronym, bool)[label_of[kept]],
        )


def _as_bytes(numbers: Array) -> bytes:
    """Seven bits a byte. Only a word's first byte has the eighth, so that no match starts within one."""
    own = numbers.astype(np.uint32)
    spread = own & 0x7F | (own & 0x3F80) << 1 | (own & 0x1FC000) << 2 | (own & 0xFE00000) << 3 | 0x80
    return spread.astype("<u4").tobytes()


@dataclass
class Matcher:
    forms: Forms

    def __post_init__(self) -> None:
        spelled, bounds = _as_bytes(self.forms.spelled), (self.forms.bounds * _WIDTH).tolist()
        self._automaton = BytesAhoCorasick(spelled[start:stop] for start, stop in itertools.pairwise(bounds))

    def __call__(self, tokens: Tokens) -> Mentions:
        haystack = _as_bytes(places_among(tokens.hashes, self.forms.words))
        found = self._automaton.find_matches_as_indexes(haystack, overlapping=True)
        forms, starts, ends = (
            np.fromiter(itertools.chain.from_iterable(found), np.int32, 3 * len(found)).reshape(-1, 3).T
        )
        starts, ends = starts // _WIDTH, ends // _WIDTH
        kept = ~self.forms.acronyms[forms] | (tokens.shapes[starts] == CAPITALS)
        return Mentions(self.forms.owners[forms[kept]], starts[kept], ends[kept])

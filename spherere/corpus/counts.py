"""What a scan looks for, what it finds, and how that is looked up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse

from spherere.corpus.cues import Cue
from spherere.corpus.matching import Forms
from spherere.corpus.meetings import (
    BROADER,
    FIXED_PATTERNS,
    NARROWER,
    NEAR,
    PATTERN_BITS,
    SAME,
    TERM_BITS,
    add_to_filter,
    empty_filter,
    pair_ends,
    pair_numbers,
)
from spherere.corpus.patterns import PatternSpace
from spherere.corpus.quotes import SURE_DEFINITION, Quotes
from spherere.errors import InputError
from spherere.method.arrays import Array, grouping, rank_in_group, scramble
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import find

MAX_TERMS = 2**TERM_BITS  # each task holds the automaton of all their forms


def check_terms(count: int) -> None:
    if count > MAX_TERMS:
        raise InputError(
            f"There are over {MAX_TERMS:,} distinct terms, the most that one job looks for in a corpus. "
            "Split the pairs among several jobs."
        )


@dataclass(frozen=True)
class Query(Artifact):
    keys: Array  # of the terms, sorted; a term's number is its place here
    forms: Forms
    wanted: Array | None = None  # a filter of pairs; without one, any two terms count, by the fixed patterns

    @classmethod
    def of_terms(cls, keys: Array, texts: Sequence[str], language: str, pairs: int) -> Query:
        """With room for so many wanted pairs."""
        return cls(keys, Forms.of(texts, language), empty_filter(pairs))

    @classmethod
    def of_any_pairs(cls, texts: Sequence[str], language: str) -> Query:
        """Each term's number is its place among `texts`."""
        return cls(np.arange(len(texts), dtype=np.uint64), Forms.of(texts, language))

    def want(self, keys: Array, subjects: Array, objects: Array) -> None:
        assert self.wanted is not None
        numbers = find(self.keys, keys)
        add_to_filter(self.wanted, pair_numbers(numbers[subjects], numbers[objects]))


@dataclass(frozen=True)
class Counts(Artifact):
    codes: Array  # distinct and sorted
    counts: Array

    @classmethod
    def of_codes(cls, codes: Array) -> Counts:
        return cls.summed(np.sort(codes), np.ones(len(codes), np.float32))

    @classmethod
    def summed(cls, codes: Array, counts: Array) -> Counts:
        """Of sorted codes."""
        starts = np.flatnonzero(np.concatenate([codes[:1] == codes[:1], codes[1:] != codes[:-1]]))
        return cls(codes[starts], np.add.reduceat(counts, starts, dtype=np.float64).astype(np.float32))

    def take(self, rows: Array) -> Counts:
        return Counts(self.codes[rows], self.counts[rows])


class Found(NamedTuple):
    counts: Counts
    quotes: Quotes

    @classmethod
    def summed(cls, parts: Sequence[Found], quotes: int) -> Found:
        counts = Counts.joined([Counts.of_codes(np.zeros(0, np.uint64)), *(part.counts for part in parts)])
        order = np.argsort(counts.codes, kind="stable")  # which merges sorted runs
        best = Quotes.joined([Quotes.none(), *(part.quotes for part in parts)]).best(quotes)
        return cls(Counts.summed(counts.codes[order], counts.counts[order]), best)


def shards_of(pairs: Array, count: int) -> list[Array]:
    """The rows of each shard."""
    shards = (scramble(pairs, 0) % count).astype(np.int32)
    return np.split(grouping(shards), np.bincount(shards, minlength=count).cumsum()[:-1])


@dataclass(frozen=True)
class Statistics:
    """Where a scan's results are. Small enough to send to every task."""

    query: Stored[Query]
    shards: tuple[tuple[Stored[Counts], Stored[Quotes]], ...]
    words: int
    most_quotes: int
    space: Stored[PatternSpace] | None = None

    def open(self) -> Evidence:
        found = [
            Found(counts.load(read_only=True), quotes.load(read_only=True)) for counts, quotes in self.shards
        ]
        return Evidence(
            self.query.load().keys,
            found,
            self.words,
            self.most_quotes,
            self.space.load() if self.space else None,
        )


@dataclass(frozen=True)
class Evidence:
    """A scan's results. Terms are given by their numbers, and -1 is one that was not looked for."""

    keys: Array
    shards: Sequence[Found]
    words: int
    most_quotes: int
    space: PatternSpace | None = None
    hidden: float = 0  # the share of the terms that seem not to be in the text

    def numbers(self, keys: Array) -> Array:
        return np.where(scramble(keys, 13) / 2.0**64 < self.hidden, -1, find(self.keys, keys))

    @cached_property
    def frequencies(self) -> Array:
        """Of each term, and last of -1."""
        every = np.arange(len(self.keys))
        found = [shard.counts.take(own) for shard, _, own in self._matches(every, every, 1)]
        counts = Counts.joined(found)
        terms = (counts.codes >> (PATTERN_BITS + TERM_BITS)).astype(np.int64)
        return np.bincount(terms, counts.counts, len(every) + 1).astype(np.float32)

    def _matches(
        self, terms: Array, others: Array, width: int | None
    ) -> Iterator[tuple[Found, Array, Array]]:
        """For each shard, asked rows and its own of the same pairs: `width` columns of counts, or quotes."""
        asked = np.flatnonzero((terms >= 0) & (others >= 0))
        pairs = pair_numbers(terms[asked], others[asked])
        for shard, rows in zip(self.shards, shards_of(pairs, len(self.shards)), strict=True):
            own, low = (
                (shard.counts.codes, pairs[rows] << PATTERN_BITS)
                if width
                else (shard.quotes.pairs, pairs[rows])
            )
            starts = np.searchsorted(own, low)
            sizes = np.searchsorted(own, low + (width or 1) - 1, "right") - starts
            yield (
                shard,
                asked[rows].repeat(sizes),
                np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes),
            )

    def patterns(self, terms: Array, others: Array, *, words: bool = False) -> scipy.sparse.coo_array:
        """(pairs, 2 × patterns) counts, with the term first and with the other first: the fixed, or all."""
        width, others = (
            2**PATTERN_BITS if words else 2 * FIXED_PATTERNS,
            np.where(terms == others, -1, others),
        )
        parts = [(rows, shard.counts.take(own)) for shard, rows, own in self._matches(terms, others, width)]
        rows, found = np.concatenate([rows for rows, _ in parts]), Counts.joined([own for _, own in parts])
        columns = (found.codes & (2**PATTERN_BITS - 1)).astype(np.int32) ^ (terms > others)[rows]
        return scipy.sparse.coo_array((found.counts, (rows, columns)), (len(terms), width))

    def partners(self, most: int) -> tuple[Array, Array, Array]:
        """Terms, others and (n, FIXED_PATTERNS) counts: all with a cue, and about `most` more for each term.

        Both orders are listed. NARROWER is said of the term, wherever it stands in the sentence.
        """
        found = [
            _partners(shard.counts, self.frequencies, -(-most // len(self.shards))) for shard in self.shards
        ]
        terms, others, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((others, terms))
        return terms[order], others[order], counts[order]

    def quotes(self, terms: Array, others: Array) -> tuple[Array, Array, Quotes]:
        """The asked rows in order, what each quote says the term is, and the quotes, the best first."""
        parts = [(rows, shard.quotes.take(own)) for shard, rows, own in self._matches(terms, others, None)]
        rows, found = np.concatenate([rows for rows, _ in parts]), Quotes.joined([own for _, own in parts])
        order = np.lexsort((found.ranks, rows))
        rows, found = rows[order], found.take(order)
        return rows, found.cues ^ ((found.cues >= Cue.NARROWER) & (terms > others)[rows]), found

    def definitions(self, terms: Array) -> tuple[Array, Quotes]:
        """The rows of the terms that the text surely defines, and the best sentence for each."""
        rows, _, quotes = self.quotes(terms, terms)
        best = np.flatnonzero((rank_in_group(rows, quotes.ranks) == 0) & (quotes.faults <= SURE_DEFINITION))
        return rows[best], quotes.take(best)


def _partners(found: Counts, frequencies: Array, most: int) -> tuple[Array, Array, Array]:
    pairs, rows = np.unique(found.codes >> PATTERN_BITS, return_inverse=True)
    ways = np.zeros((len(pairs), FIXED_PATTERNS, 2), np.float32)
    ways.reshape(len(pairs), 2 * FIXED_PATTERNS)[rows, found.codes & (2**PATTERN_BITS - 1)] = found.counts
    ways[:, [NARROWER, BROADER], 1] = ways[:, [BROADER, NARROWER], 1]
    (low, high), counts = pair_ends(pairs), ways.sum(axis=2)
    kept = np.flatnonzero((low != high) & ((counts[:, NEAR] > 1) | counts[:, SAME:].any(axis=1)))
    turned = counts[kept]
    turned[:, [NARROWER, BROADER]] = turned[:, [BROADER, NARROWER]]
    terms, others = np.concatenate([low[kept], high[kept]]), np.concatenate([high[kept], low[kept]])
    counts = np.concatenate([counts[kept], turned])
    is_best = rank_in_group(terms, -counts[:, NEAR] / np.sqrt(frequencies[others])) < most
    kept = np.flatnonzero(is_best | counts[:, SAME:].any(axis=1))
    return terms[kept], others[kept], counts[kept]

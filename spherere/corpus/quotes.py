"""The sentences that best show a pair, or define a term."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spherere.corpus.cues import Cue, Frames
from spherere.corpus.matching import Mentions
from spherere.corpus.meetings import Meetings, pair_ends, pair_numbers
from spherere.corpus.pieces import Batch
from spherere.corpus.tokens import Tokens
from spherere.method.arrays import Array, rank_in_group
from spherere.storage.artifact import Artifact
from spherere.storage.terms import Texts

_CONTEXT, _BEST_LENGTH = 60, 20  # tokens: on each side of the terms, and of a sentence that reads well
SURE_DEFINITION = 2  # the most faults of a sentence that is taken for a definition


@dataclass(frozen=True)
class Quotes(Artifact):
    pairs: Array  # a definition's is its term with itself
    cues: Array  # of the lower-numbered term
    ranks: Array  # the lowest is best; they depend on the passage alone, and not on the pieces
    sentences: Texts
    sources: Texts
    lines: Array

    @classmethod
    def none(cls) -> Quotes:
        numbers = np.zeros(0, np.uint64)
        return cls(numbers, np.zeros(0, np.uint8), numbers, Texts([]), Texts([]), np.zeros(0, np.int64))

    @property
    def are_definitions(self) -> Array:
        return np.equal(*pair_ends(self.pairs))

    @property
    def faults(self) -> Array:
        return self.ranks >> 56

    def take(self, rows: Array) -> Quotes:
        sentences, sources = (Texts(each.strings.take(rows)) for each in (self.sentences, self.sources))
        return Quotes(
            self.pairs[rows], self.cues[rows], self.ranks[rows], sentences, sources, self.lines[rows]
        )

    def best(self, count: int) -> Quotes:
        """Of each pair and cue, in order of pair and rank."""
        return self.take(_best_rows(self.pairs, self.cues, self.ranks, count))


def _best_rows(pairs: Array, cues: Array, ranks: Array, count: int) -> Array:
    rows = np.lexsort((ranks, pairs))
    is_new = np.ones(len(rows), bool)  # a sentence that is repeated is quoted once
    is_new[1:] = (np.diff(pairs[rows]) != 0) | (np.diff(ranks[rows]) != 0)
    rows = rows[is_new]
    return rows[rank_in_group(pairs[rows] << 2 | cues[rows], ranks[rows]) < count]


def find_quotes(
    batch: Batch,
    text: str,
    tokens: Tokens,
    mentions: Mentions,
    meetings: Meetings,
    frames: Frames,
    count: int,
) -> Quotes:
    defined = np.flatnonzero(frames.defined_from[mentions.ends] == mentions.starts)
    firsts, seconds = (np.concatenate([each, defined]) for each in meetings[:2])
    terms, others = mentions.terms[firsts], mentions.terms[seconds]
    cues = np.pad(meetings.cues, (0, len(defined))).astype(np.uint8)
    cues ^= (cues >= Cue.NARROWER) & (terms > others)
    bounds = np.searchsorted(tokens.sentences, np.arange(tokens.sentences[-1] + 2))
    sentences, passage_starts = tokens.sentences[mentions.starts[firsts]], batch.starts()
    starts = np.maximum(bounds[sentences], mentions.starts[firsts] - _CONTEXT)
    ends = np.minimum(bounds[sentences + 1], mentions.ends[seconds] + _CONTEXT)
    passages = np.searchsorted(passage_starts, tokens.starts[starts], "right") - 1

    # A cue comes first, then the fewest words between. Two terms side by side are often one name.
    gaps = mentions.starts[seconds] - mentions.ends[firsts]
    faults = np.where(cues == Cue.NONE, 1 + np.where(gaps, gaps, 4), 0)
    if len(defined):
        own = slice(-len(defined), None)
        faults[own] = (
            _faults_of_definitions(tokens, mentions, defined, passage_starts, passages[own], starts[own])
            + frames.doubts[mentions.ends[defined]]
        )
    sums = np.concatenate([np.zeros(1, np.uint64), tokens.hashes.cumsum()])
    clumsiness = (faults.clip(max=255) * 256 + abs(ends - starts - _BEST_LENGTH).clip(max=255)).astype(
        np.uint64
    )
    ranks, pairs = clumsiness << 48 | (sums[ends] - sums[starts]) >> 16, pair_numbers(terms, others)
    rows = _best_rows(pairs, cues, ranks, count)
    spans = zip(tokens.starts[starts[rows]].tolist(), tokens.ends[ends[rows] - 1].tolist(), strict=True)
    places = batch.passages.select(["source", "line"]).take(passages[rows])
    return Quotes(
        pairs[rows],
        cues[rows],
        ranks[rows],
        Texts([text[start - (text[start - 1] in '"“') : end].strip() for start, end in spans]),
        Texts(places["source"].cast(pa.large_string())),
        places["line"].to_numpy(),
    )


def _faults_of_definitions(
    tokens: Tokens, mentions: Mentions, defined: Array, passage_starts: Array, passages: Array, starts: Array
) -> Array:
    """The best opens a passage under a heading that is the term; the next best opens any."""
    openings = np.searchsorted(tokens.starts, passage_starts)
    opens = openings[passages] == starts
    is_heading = np.isin(mentions.starts, openings) & np.isin(mentions.ends + 1, openings)
    headings = (mentions.ends[is_heading].astype(np.int64) + 1) << 32 | mentions.terms[is_heading]
    return 2 - opens - np.isin(starts.astype(np.int64) << 32 | mentions.terms[defined], headings)

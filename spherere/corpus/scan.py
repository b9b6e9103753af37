"""Scans each piece for some terms, and sums what it finds through Spark's shuffle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from spherere.corpus.counts import Counts, Found, Query, Statistics, shards_of
from spherere.corpus.cues import Cue, find_frames
from spherere.corpus.matching import Matcher
from spherere.corpus.meetings import PATTERN_BITS, Meetings, find_meetings, pattern_codes
from spherere.corpus.pieces import Batch, Piece
from spherere.corpus.quotes import Quotes, find_quotes
from spherere.corpus.tokens import NUMBER, tokenise
from spherere.stages.cluster import Shuffle
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.training.session import checksum

_BYTES_PER_SHARD, _MOST_SHARDS = 2**26, 4096
_BATCHES_APART = 32


@dataclass(frozen=True)
class Asked:
    """A query goes by its content, so that a new seed or label does not have the text scanned again."""

    content: str
    query: Stored[Query] = field(compare=False)

    @classmethod
    def saved(cls, task: Task, query: Query) -> Asked:
        return cls(checksum(query.arrays().values()), task.save(query))


@dataclass(frozen=True)
class Scanned:
    counts: Stored[Counts]
    quotes: Stored[Quotes]
    words: int
    size: int  # in bytes


def scan(runner: Runner, pieces: Sequence[Piece], asked: Asked, quotes: int) -> Statistics:
    """`quotes` is how many sentences to keep of each pair."""
    scanned = runner.each(scan_piece, pieces, asked, quotes)
    count = min(-(-sum(each.size for each in scanned) // _BYTES_PER_SHARD), _MOST_SHARDS)
    shards = runner.reduce(sum_counts, FoundByPair(scanned, count), quotes)
    return Statistics(asked.query, tuple(shards), sum(each.words for each in scanned), quotes)


def scan_batches(batches: Iterable[Batch], query: Query, matcher: Matcher, quotes: int) -> tuple[Found, int]:
    """With the number of words."""
    found, words = list[Found](), 0
    for batch in batches:
        tokens = tokenise(text := batch.joined())
        mentions, frames = matcher(tokens), find_frames(tokens)
        meetings = find_meetings(tokens, mentions, frames, query.wanted)
        counts = Counts.of_codes(
            pattern_codes(tokens, mentions, meetings, with_words=query.wanted is not None)
        )
        if query.wanted is None:  # a sentence for every two terms that meet would outweigh the text
            meetings = Meetings(*(column[meetings.cues != Cue.NONE] for column in meetings))
        quoted = (
            find_quotes(batch, text, tokens, mentions, meetings, frames, quotes) if quotes else Quotes.none()
        )
        found.append(Found(counts, quoted))
        found = [Found.summed(found, quotes)] if len(found) > _BATCHES_APART else found
        words += int(np.count_nonzero(tokens.shapes >= NUMBER))
    return Found.summed(found, quotes), words


@lru_cache(maxsize=1)
def _matcher(asked: Asked) -> Matcher:
    """A worker builds the automaton once for all its pieces."""
    return Matcher(asked.query.load().forms)


@stage("Finding the terms in the text")
def scan_piece(task: Task, piece: Piece, asked: Asked, quotes: int) -> Scanned:
    found, words = scan_batches(piece.batches(), asked.query.load(), _matcher(asked), quotes)
    stored = task.save(found.counts), task.save(found.quotes)
    return Scanned(*stored, words, sum(each.file.size() for each in stored))


@dataclass(frozen=True)
class FoundByPair(Shuffle[Found, list[Found]]):
    """By a hash of the pair, so that a frequent term's pairs spread over all the tasks."""

    scanned: Sequence[Scanned]
    shards: int

    @property
    def senders(self) -> int:
        return len(self.scanned)

    @property
    def blocks(self) -> int:
        return self.shards

    def send(self, sender: int) -> Iterator[tuple[int, Found]]:
        counts, quotes = self.scanned[sender].counts.load(), self.scanned[sender].quotes.load()
        shards = shards_of(counts.codes >> PATTERN_BITS, self.blocks), shards_of(quotes.pairs, self.blocks)
        for block, (counted, quoted) in enumerate(zip(*shards, strict=True)):
            yield block, Found(counts.take(counted), quotes.take(quoted))

    def gather(self, block: int, messages: list[Found]) -> list[Found]:
        return messages


@stage("Summing what the text says")
def sum_counts(task: Task, parts: list[Found], quotes: int) -> tuple[Stored[Counts], Stored[Quotes]]:
    found = Found.summed(parts, quotes)
    return task.save(found.counts), task.save(found.quotes)

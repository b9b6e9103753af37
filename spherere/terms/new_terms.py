"""Finds a collection's distinct new terms through Spark's shuffle, and describes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spherere.method.arrays import Array, key_ranges
from spherere.stages.cluster import Shuffle
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards, shard_sizes
from spherere.storage.terms import Texts, find
from spherere.terms import TERMS_PER_SHARD, embedding_tasks
from spherere.terms.blocks import BlockFile
from spherere.terms.lexicon import Described, Lexicon
from spherere.terms.sources import Source
from spherere.terms.sources.coverage import Coverage, checked_coverage, coverage_of

_BLOCKS_PER_SENDER = 8
_MENTIONS_PER_RANGE = 2_000_000  # a term counts once for each block that holds it
_MOST_RANGES = 256
_ENOUGH_TASKS = 256  # past which shards grow, up to eight times


@dataclass(frozen=True)
class TermList(Artifact):
    keys: Array  # sorted
    texts: Texts

    def take(self, rows: Array) -> TermList:
        return TermList(self.keys[rows], Texts(self.texts.strings.take(rows)))


def distinct_terms(lists: Sequence[TermList]) -> TermList:
    keys = np.concatenate([np.zeros(0, np.uint64), *(each.keys for each in lists)])
    texts = pa.concat_arrays([Texts([]).strings, *(each.texts.strings for each in lists)])
    return TermList(keys, Texts(texts)).take(np.unique(keys, return_index=True)[1])


@dataclass(frozen=True)
class TermsByKey(Shuffle[TermList, TermList]):
    """Keys are hashes, so equal ranges of keys hold equal shares of the terms."""

    files: Sequence[BlockFile]

    @property
    def senders(self) -> int:
        return -(-len(self.files) // _BLOCKS_PER_SENDER)

    @property
    def blocks(self) -> int:
        return min(-(-sum(file.terms for file in self.files) // _MENTIONS_PER_RANGE), _MOST_RANGES)

    def send(self, sender: int) -> Iterator[tuple[int, TermList]]:
        blocks = [file.block.load() for file in self.files[sender :: self.senders]]
        terms = distinct_terms([TermList(block.keys, block.texts) for block in blocks])
        return ((number, terms.take(rows)) for number, rows in key_ranges(terms.keys, self.blocks))

    def gather(self, block: int, messages: list[TermList]) -> TermList:
        return distinct_terms(messages)


@dataclass(frozen=True)
class FoundTerms:
    """Of one range of keys."""

    new: Stored[TermList]
    count: int
    known: int
    first_key: int
    last_key: int


@dataclass(frozen=True)
class NewTerms:
    found: FoundTerms
    described: Shards


@dataclass(frozen=True)
class _Shard:
    terms: Stored[TermList]
    start: int
    size: int


def describe_collection(
    runner: Runner,
    files: Sequence[BlockFile],
    lexicon: Lexicon,
    find_sources: Callable[[], Sequence[Source]],
    min_coverage: float,
) -> tuple[list[NewTerms], Coverage]:
    """`find_sources` is called only if there are new terms, so known ones need no vector file or hub."""
    ranges = runner.reduce(find_new_terms, TermsByKey(files), lexicon)
    count = sum(found.count for found in ranges)
    size = TERMS_PER_SHARD * int(np.clip(count // (TERMS_PER_SHARD * _ENOUGH_TASKS), 1, 8))
    size = min(size, count // embedding_tasks(count) + 1)
    shards = [_Shard(found.new, start, size) for found in ranges for start in range(0, found.count, size)]
    sources = find_sources() if count else []
    results = runner.map(describe_new_terms, shards, sources, lexicon)
    known = sum(found.known for found in ranges)
    coverage = checked_coverage([each for _, each in results], sources, "new", min_coverage, known)
    described, new_terms = (stored.file for stored, _ in results), []
    for found in ranges:
        if sizes := shard_sizes(found.count, size):
            new_terms.append(NewTerms(found, Shards(tuple(next(described) for _ in sizes), sizes)))
    return new_terms, coverage


@stage("Finding the new terms")
def find_new_terms(task: Task, terms: TermList, lexicon: Lexicon) -> FoundTerms:
    new = terms.take(np.flatnonzero(find(lexicon.known.keys, terms.keys) < 0))
    first, last = new.keys[[0, -1]].tolist() if len(new.keys) else (0, 0)
    return FoundTerms(task.save(new), len(new.keys), len(terms.keys) - len(new.keys), first, last)


@stage("Finding the new terms' vectors")
def describe_new_terms(
    task: Task, shard: _Shard, sources: Sequence[Source], lexicon: Lexicon
) -> tuple[Stored[Described], Coverage]:
    terms, rows = shard.terms.load(), slice(shard.start, shard.start + shard.size)
    texts = terms.texts[rows]
    described = lexicon.look_up(terms.keys[rows], texts, sources, task.cache, task.device)
    return task.save(described), coverage_of(texts, [described.embedded.found[:, None]])

"""Finds the pairs that a file holds in both orders."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spherere.method.arrays import Array, key_ranges, unordered_keys
from spherere.stages.cluster import Shuffle
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import find
from spherere.terms.blocks import BlockFile

_PAIRS_PER_TASK = 4_000_000


def _unordered(subject_keys: Array, object_keys: Array) -> tuple[Array, Array]:
    """A key that both orders share, and which order each pair is in."""
    return unordered_keys(subject_keys, object_keys), subject_keys < object_keys


@dataclass(frozen=True)
class Mirrored(Artifact):
    keys: Array  # sorted

    @classmethod
    def among(cls, subject_keys: Array, object_keys: Array) -> Mirrored:
        keys, rising = _unordered(subject_keys, object_keys)
        return cls(np.intersect1d(keys[rising], keys[~rising]))

    def marks(self, subject_keys: Array, object_keys: Array) -> Array:
        return find(self.keys, unordered_keys(subject_keys, object_keys)) >= 0


@dataclass(frozen=True)
class PairsByRange(Shuffle[tuple[Array, Array], list[tuple[Array, Array]]]):
    files: Sequence[BlockFile]
    ranges: Mapping[str, range]  # the tasks of each input file

    @property
    def senders(self) -> int:
        return len(self.files)

    @property
    def blocks(self) -> int:
        return sum(map(len, self.ranges.values()))

    def send(self, sender: int) -> Iterator[tuple[int, tuple[Array, Array]]]:
        block, tasks = self.files[sender].block.load(), self.ranges[self.files[sender].source]
        keys, rising = _unordered(block.keys[block.subjects], block.keys[block.objects])
        order = np.argsort(keys)
        for number, rows in key_ranges(keys[order], len(tasks)):
            yield tasks[number], (keys[order[rows]], rising[order[rows]])

    def gather(self, block: int, messages: list[tuple[Array, Array]]) -> list[tuple[Array, Array]]:
        return messages


@stage("Finding the pairs that come in both orders")
def match_orders(task: Task, messages: list[tuple[Array, Array]]) -> Stored[Mirrored]:
    none = np.zeros(0, np.uint64)
    sides = (np.concatenate([none, *(keys[rising == way] for keys, rising in messages)]) for way in (0, 1))
    return task.save(Mirrored(np.intersect1d(next(sides), next(sides))))


def find_mirrored(runner: Runner, blocks: Sequence[BlockFile]) -> dict[str, list[Stored[Mirrored]]]:
    """For each file of several blocks, in order of key. Files stay apart, since each may be scored alone."""
    counts, pairs, ranges = Counter(block.source for block in blocks), Counter[str](), dict[str, range]()
    cut = [block for block in blocks if counts[block.source] > 1]
    for block in cut:
        pairs[block.source] += block.pairs
    start = 0
    for source, count in pairs.items():
        ranges[source] = range(start, start := start + -(-count // _PAIRS_PER_TASK))
    found = runner.reduce(match_orders, PairsByRange(cut, ranges))
    return {source: [found[task] for task in tasks] for source, tasks in ranges.items()}

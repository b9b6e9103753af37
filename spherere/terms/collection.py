"""A collection's blocks of pairs, and how each comes by its terms' rows of the table.

A small table is mapped whole. Of a large one a task gets only its own rows: from a disk it reads them,
and from any other store, which would have to send whole files, they come through Spark's shuffle.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Concatenate

import numpy as np

from spherere.corpus.counts import Statistics
from spherere.method.arrays import Array, key_ranges
from spherere.stages.cluster import Shuffle
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.terms.blocks import BlockFile, PairBlock
from spherere.terms.lexicon import Lexicon
from spherere.terms.new_terms import NewTerms
from spherere.terms.table import Block, table_rows

SMALL_TABLE = 2**18  # terms
TERMS_PER_JOIN = 100_000

Rows = Mapping[str, Array]


@dataclass(frozen=True)
class TermTable:
    """The model's terms, followed by the collection's new ones."""

    lexicon: Lexicon
    known: Shards
    new: Sequence[NewTerms]
    is_large: bool

    def locate(self, keys: Array) -> tuple[Shards, Array]:
        """The part of the table that spans some sorted keys, and their rows in it."""
        low, high = keys[[0, -1]].tolist()
        spanned = [new for new in self.new if new.found.first_key <= high and low <= new.found.last_key]
        new_keys = np.concatenate([keys[:0], *(new.found.new.load().keys for new in spanned)])
        table = sum((new.described for new in spanned), self.known)
        return table, table_rows(self.lexicon.known.keys, new_keys, keys)

    def read(self, keys: Array) -> Rows:
        table, rows = self.locate(keys)
        return table.take(rows, keep=False)


@dataclass(frozen=True)
class Share:
    """What a task gets of a collection."""

    file: BlockFile
    table: TermTable
    text: Statistics | None = None
    rows: Rows | None = field(default=None, compare=False)  # its terms', if the shuffle brought them

    def open(self) -> tuple[PairBlock, Block]:
        read = self.file.block.load()
        if self.table.is_large:
            own, count = self.rows or self.table.read(read.keys), len(read.keys)
            table, rows = (
                self.table.known + Shards((own,), (count,)),
                len(self.table.known) + np.arange(count),
            )
        else:
            table, rows = self.table.locate(read.keys)
        text = self.text.open() if self.text else None
        return read, Block(table, rows, read.texts, read.keys, read.subjects, read.objects, text)


@dataclass(frozen=True)
class Requests(Artifact):
    """The terms of one range of keys that each block holds."""

    keys: Array  # distinct and sorted
    blocks: Array
    starts: Array  # where each block's places start
    places: Array  # among `keys`


@dataclass(frozen=True)
class KeysByRange(Shuffle[tuple[int, Array], list[tuple[int, Array]]]):
    files: Sequence[BlockFile]
    ranges: int

    @property
    def senders(self) -> int:
        return len(self.files)

    @property
    def blocks(self) -> int:
        return self.ranges

    def send(self, sender: int) -> Iterator[tuple[int, tuple[int, Array]]]:
        keys = self.files[sender].block.load().keys
        return ((number, (sender, keys[rows])) for number, rows in key_ranges(keys, self.ranges))

    def gather(self, block: int, messages: list[tuple[int, Array]]) -> list[tuple[int, Array]]:
        return messages


@stage("Noting which terms each block needs")
def index_requests(task: Task, wanted: list[tuple[int, Array]]) -> Stored[Requests]:
    every = np.concatenate([np.zeros(0, np.uint64), *(keys for _, keys in wanted)])
    distinct, places = np.unique(every, return_inverse=True)
    blocks, starts = (
        np.array([block for block, _ in wanted], int),
        np.cumsum([0, *(len(keys) for _, keys in wanted)]),
    )
    return task.save(Requests(distinct, blocks, starts, places.astype(np.int32)))


@dataclass(frozen=True)
class RowsByBlock(Shuffle[Rows, Share]):
    shares: Sequence[Share]
    requests: Sequence[Stored[Requests]]

    @property
    def senders(self) -> int:
        return len(self.requests)

    @property
    def blocks(self) -> int:
        return len(self.shares)

    def send(self, sender: int) -> Iterator[tuple[int, Rows]]:
        requests = self.requests[sender].load()
        rows = self.shares[0].table.read(requests.keys) if len(requests.keys) else {}
        for number, block in enumerate(requests.blocks.tolist()):
            places = requests.places[requests.starts[number] : requests.starts[number + 1]]
            yield block, {name: column.take(places, axis=0) for name, column in rows.items()}

    def gather(self, block: int, messages: list[Rows]) -> Share:
        rows = {name: np.concatenate([message[name] for message in messages]) for name in messages[0]}
        messages.clear()  # they are as large again
        return replace(self.shares[block], rows=rows)


@dataclass(frozen=True)
class Collection:
    shares: Sequence[Share]
    requests: Sequence[Stored[Requests]]  # none, unless rows come through the shuffle

    @property
    def pairs(self) -> int:
        return sum(share.file.pairs for share in self.shares)

    def map[**P, Result](
        self,
        runner: Runner,
        function: Callable[Concatenate[Task, Share, P], Result],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """Run a stage on each block."""
        if self.requests:
            return runner.reduce(function, RowsByBlock(self.shares, self.requests), *args, **kwargs)
        return runner.map(function, self.shares, *args, **kwargs)


def collect(
    runner: Runner,
    files: Sequence[BlockFile],
    lexicon: Lexicon,
    known: Shards,
    new: Sequence[NewTerms],
    text: Statistics | None = None,
) -> Collection:
    terms = len(known) + sum(each.found.count for each in new)
    table = TermTable(lexicon, known, new, terms > SMALL_TABLE)
    ranges = (
        -(-terms // TERMS_PER_JOIN) if files and table.is_large and not runner.output.root.is_local else 0
    )
    return Collection(
        [Share(file, table, text) for file in files],
        runner.reduce(index_requests, KeysByRange(files, ranges)),
    )

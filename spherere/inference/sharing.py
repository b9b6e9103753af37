"""Lets the workers of one machine divide the new terms, which they all meet at the same time."""

import fcntl
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from spherere.method.arrays import Array, key_ranges
from spherere.storage.shards import Arrays
from spherere.terms import embedding_tasks
from spherere.terms.sources import store

type Describe = Callable[[Array, Sequence[str]], Arrays]


def described_together(
    folder: Path, describe: Describe, like: Arrays, keys: Array, texts: Sequence[str]
) -> Arrays:
    """What `describe` gives for sorted keys, as columns `like` these. It is spared what `folder` holds."""
    row = np.dtype([(name, like[name].dtype, like[name].shape[1:]) for name in sorted(like)])
    table, file = {name: np.empty(len(keys), row[name]) for name in like}, folder / "terms.sqlite"
    key_of = dict(zip(texts, keys, strict=True))

    def packed(terms: list[str]) -> list[bytes]:
        described = describe(np.array([key_of[term] for term in terms]), terms)
        rows = np.empty(len(terms), row)
        for name in like:
            rows[name] = described[name]
        return [each.tobytes() for each in rows]

    for places in _locked_ranges(folder, keys):
        rows = np.frombuffer(store.recall_or_compute(file, [texts[place] for place in places], packed), row)
        for name, column in table.items():
            column[places] = rows[name]
    return table


def _locked_ranges(folder: Path, keys: Array) -> Iterator[Array]:
    """The places of each range of keys, while no other worker is at it. Those that are free come first."""
    folder.mkdir(parents=True, exist_ok=True)
    waiting = dict(key_ranges(keys, embedding_tasks(len(keys))))
    for mode in (fcntl.LOCK_EX | fcntl.LOCK_NB, fcntl.LOCK_EX):
        for number in list(waiting):
            with (folder / f"{number}.lock").open("w") as lock, suppress(BlockingIOError):
                fcntl.flock(lock, mode)
                yield waiting.pop(number)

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
    for places in _locked_ranges(folder, keys):
        terms = [texts[place] for place in places]
        known = store.recall(file, terms)
        if missing := [place for place in places if texts[place] not in known]:
            unknown, rows = [texts[place] for place in missing], np.empty(len(missing), row)
            described = describe(keys[missing], unknown)
            for name in like:
                rows[name] = described[name]
            fresh = dict(zip(unknown, (each.tobytes() for each in rows), strict=True))
            store.keep(file, fresh)
            known |= fresh
        rows = np.frombuffer(b"".join([known[term] for term in terms]), row)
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

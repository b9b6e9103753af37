"""Batches of texts for a language model. Those of one batch are equally long, and need no padding."""

from collections.abc import Iterator

import numpy as np

from spherere.method.arrays import Array


def batch_tokens(device: str) -> int:
    """A CPU is quickest on what fits its cache, and a GPU needs more to be busy."""
    return 1024 if device == "cpu" else 32_768


def by_length(lengths: Array) -> Iterator[tuple[int, Array]]:
    """The rows of each length but 0."""
    for length in np.unique(lengths[lengths > 0]).tolist():
        yield length, np.flatnonzero(lengths == length)


def equal_batches(lengths: Array, device: str) -> Iterator[Array]:
    for length, rows in by_length(lengths):
        yield from np.array_split(rows, -(-len(rows) * length // batch_tokens(device)))

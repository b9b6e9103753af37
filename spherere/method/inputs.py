"""A batch as the networks read it: each pair's term vectors, their gap, and its dense features."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numba import njit

from spherere.method.arrays import Array

TERM_INPUTS = ("subject", "object", "gap")


class Ends(NamedTuple):
    """Pairs as rows of a table of term vectors."""

    vectors: Array  # (terms, d)
    subjects: Array
    objects: Array

    def take(self, rows: Array | slice) -> Ends:
        return Ends(self.vectors, self.subjects[rows], self.objects[rows])


class Inputs(NamedTuple):
    dense: Array  # (n, columns)
    ends: Ends | None = None  # for a network that reads the term vectors

    def take(self, rows: Array | slice) -> Inputs:
        return Inputs(self.dense[rows], self.ends.take(rows) if self.ends else None)


class Dropout(NamedTuple):
    """Drawn as one random byte a value: torch's own draws take longer than the layer."""

    rng: np.random.Generator
    hidden: float
    terms: float

    def draws(self, shape: Sequence[int]) -> Array:
        size = prod(shape)
        return self.rng.bit_generator.random_raw(size // 8 + 1).view(np.uint8)[:size].reshape(shape)


def _cut(share: float) -> int:
    return min(round(share * 256), 255)


def kept_units(shape: Sequence[int], dropout: Dropout) -> Array:
    cut = _cut(dropout.hidden)
    return (dropout.draws(shape) >= cut) * np.float32(256 / (256 - cut))


def term_inputs(ends: Ends, size: int, dropout: Dropout | None = None) -> Array:
    """(3, n, size): x, y and |x - y| - 1, from the leading components, at a mean square of one."""
    vectors, subjects, objects = ends
    if dropout:
        draws, cut = dropout.draws((len(subjects), 3, size)), _cut(dropout.terms)
    else:
        draws, cut = np.zeros((1, 3, size), np.uint8), 0
    gathered = np.empty((3, len(subjects), size), np.float32)
    _gather(vectors, subjects.astype(np.int64), objects.astype(np.int64), draws, np.uint8(cut), gathered)
    return gathered


@njit(cache=True, fastmath=True)
def _gather(vectors: Array, subjects: Array, objects: Array, draws: Array, cut: np.uint8, out: Array) -> None:
    size, zero, gain = out.shape[2], np.float32(0), np.float32(256 / (256 - float(cut)))
    x, y = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(len(subjects)):
        subject, object_, draw = subjects[row], objects[row], row % len(draws)
        x_square = y_square = np.float32(1e-20)
        for axis in range(size):
            x[axis], y[axis] = vectors[subject, axis], vectors[object_, axis]
            x_square += x[axis] * x[axis]
            y_square += y[axis] * y[axis]
        x_scale, y_scale = (
            np.float32(gain * np.sqrt(size / x_square)),
            np.float32(gain * np.sqrt(size / y_square)),
        )
        for axis in range(size):
            out[0, row, axis] = x[axis] * (x_scale if draws[draw, 0, axis] >= cut else zero)
        for axis in range(size):
            out[1, row, axis] = y[axis] * (y_scale if draws[draw, 1, axis] >= cut else zero)
        for axis in range(size):
            gap = abs(x[axis] * x_scale - y[axis] * y_scale) - gain
            out[2, row, axis] = gap if draws[draw, 2, axis] >= cut else zero

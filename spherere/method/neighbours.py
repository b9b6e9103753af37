"""Each term's place among the labelled terms: its nearest ones, and how crowded it is there."""

from typing import NamedTuple

import numpy as np
from numba import njit

from spherere.method.arrays import Array
from spherere.method.space import SCALE

MAX_REFERENCE_TERMS = 16_384
NEAR_TERMS = 48
_RANKED_TERMS = 64
_BATCH = 256
_SHARPNESS, _HALF_TRUST = 5, 0.7  # a near term's weight is exp(sharpness · (cosine - half trust))


class Reference(NamedTuple):
    """The labelled terms among which neighbours are sought."""

    nodes: Array  # sorted
    vectors: Array  # as they are stored


class Neighbourhoods(NamedTuple):
    near: Array  # nodes
    near_weights: Array
    top_cosines: Array  # descending
    cosine_moments: Array  # the mean and the spread, over all the reference terms


def neighbourhoods(vectors: Array, nodes: Array, reference: Reference) -> Neighbourhoods:
    """A term is not its own neighbour, seen or not."""
    size = len(reference.nodes)
    places = np.searchsorted(reference.nodes, nodes).clip(max=size - 1)
    own = np.where(reference.nodes[places] == nodes, places, -1)
    top, nearest, moments = nearest_rows(
        vectors, reference.vectors, own, max(min(_RANKED_TERMS, size - 1), 1)
    )
    weights = np.exp(_SHARPNESS * (top[:, :NEAR_TERMS] - _HALF_TRUST))
    near = reference.nodes[nearest[:, :NEAR_TERMS]].astype(np.int32)
    return Neighbourhoods(near, weights / (weights.sum(axis=1, keepdims=True) + 1), top, moments)


def nearest_rows(vectors: Array, others: Array, own: Array, count: int) -> tuple[Array, Array, Array]:
    """Each vector's highest cosines with `others` but row `own`: values, rows, and all's mean and spread.

    Lengths are divided out last. The products of int8 vectors are then exact, and the same in any batch.
    """
    vectors, others = vectors.astype(np.float32, copy=False), others.astype(np.float32, copy=False)
    top, rows = np.full((len(vectors), count), -1, np.float32), np.zeros((len(vectors), count), np.int64)
    moments, scales = np.empty((len(vectors), 2), np.float32), _inverse_lengths(others)
    products = np.empty((min(_BATCH, len(vectors)), len(others)), np.float32)
    for start in range(0, len(vectors), _BATCH):
        part = slice(start, start + _BATCH)
        found = products[: len(own[part])]
        np.matmul(vectors[part], others.T, out=found)  # on AMD, torch's takes twice as long for so wide a one
        _rescale(found, _inverse_lengths(vectors[part]), scales)
        _keep_highest(found, own[part], top[part], rows[part], moments[part])
    return top, rows, moments


def _inverse_lengths(vectors: Array) -> Array:
    return 1 / np.sqrt(np.einsum("nd,nd->n", vectors, vectors)).clip(1e-12)


@njit(cache=True)
def _rescale(products: Array, by_row: Array, by_column: Array) -> None:
    """In one pass, where NumPy would take two."""
    for row in range(len(by_row)):
        for column in range(len(by_column)):
            products[row, column] *= by_row[row] * by_column[column]


@njit(cache=True, fastmath=True)
def _keep_highest(products: Array, own: Array, top: Array, rows: Array, moments: Array) -> None:
    """Of equal products the lower column comes first, and saved models depend on that.

    Neither torch.topk nor np.argpartition promises it, and on wide rows neither is quicker.
    """
    size, last = products.shape[1], top.shape[1] - 1
    for row in range(len(products)):
        if own[row] >= 0:
            products[row, own[row]] = 0
        total = squares = np.float32(0)
        for column in range(size):
            total += products[row, column]
            squares += products[row, column] * products[row, column]
        moments[row, 0] = total / size
        moments[row, 1] = np.sqrt(max(squares / size - (total / size) ** 2, 0))
        lowest = top[row, last]
        for column in range(size):
            if products[row, column] > lowest and column != own[row]:
                value, place = products[row, column], last
                while place and top[row, place - 1] < value:
                    top[row, place], rows[row, place] = top[row, place - 1], rows[row, place - 1]
                    place -= 1
                top[row, place], rows[row, place] = value, column
                lowest = top[row, last]


@njit(cache=True)
def count_above(descending: Array, rows: Array, values: Array) -> Array:
    """(n, 1): how many entries of each of the `rows` are above its value."""
    counts = np.empty((len(rows), 1), np.float32)
    for pair in range(len(rows)):
        count = descending.shape[1]
        while count and descending[rows[pair], count - 1] <= values[pair]:
            count -= 1
        counts[pair, 0] = count
    return counts


@njit(cache=True)
def part_cosines(vectors: Array, bounds: Array, subjects: Array, objects: Array) -> Array:
    """(n, parts): the cosine of each pair's int8 vectors within each range of columns."""
    cosines = np.empty((len(subjects), len(bounds) - 1), np.float32)
    for row in range(len(subjects)):
        for part in range(len(bounds) - 1):
            start, stop = bounds[part], bounds[part + 1]
            cosines[row, part] = (
                product(vectors, subjects[row], vectors, objects[row], start, stop) / SCALE**2
            )
    return cosines


@njit(cache=True)
def product(left: Array, x: int, right: Array, y: int, start: int, stop: int) -> np.int32:
    """Of two int8 rows. Numba counts references to a slice, which costs more than the product."""
    total = np.int32(0)
    for axis in range(np.uint64(start), np.uint64(stop)):
        total = np.int32(total + np.int32(left[x, axis]) * np.int32(right[y, axis]))
    return total

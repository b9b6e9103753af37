"""Sparse and dense tables over entries, read at each term's candidates: (terms, candidates) arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numba import njit

from spherere.method.arrays import Array, rank_in_group

Sparse: TypeAlias = scipy.sparse.csr_array  # noqa: UP040  (it is called too)


def sparse(rows: Any, columns: Any, shape: tuple[int, int], values: Any = 1) -> Sparse:
    """Repeated places are summed."""
    places = np.asarray(rows, np.int32).ravel(), np.asarray(columns, np.int32).ravel()
    return Sparse((np.broadcast_to(np.ravel(values), len(places[0])).astype(np.float32), places), shape)


def spread(columns: Array, values: Array | float, width: int) -> Sparse:
    """From (rows, n) columns, of which -1 is none."""
    rows, there = np.indices(columns.shape)[0], columns >= 0
    return sparse(
        rows[there], columns[there], (len(columns), width), np.broadcast_to(values, columns.shape)[there]
    )


def indicators(rows: Sequence[Iterable[Hashable]]) -> Sparse:
    """A column for each distinct key, which counts it in each row."""
    numbers: dict[Hashable, int] = {}
    columns = [[numbers.setdefault(key, len(numbers)) for key in keys] for keys in rows]
    places = np.arange(len(rows)).repeat(list(map(len, columns))), [at for row in columns for at in row]
    return sparse(*places, (len(rows), max(len(numbers), 1)))


def scaled(table: Sparse, rows: Any = 1, columns: Any = 1) -> Sparse:
    by_row = np.broadcast_to(rows, table.shape[0]).repeat(np.diff(table.indptr))
    values = table.data * by_row * np.broadcast_to(columns, table.shape[1])[table.indices]
    result = Sparse((values.astype(np.float32), table.indices.copy(), table.indptr.copy()), table.shape)
    result.eliminate_zeros()
    return result


def shares(table: Sparse, spare: float = 1e-9) -> Sparse:
    """Each row over its sum. `spare` is added to that, so that little evidence counts for little."""
    return scaled(table, 1 / (table.sum(axis=1) + spare))


def strongest(table: Sparse, count: int) -> Sparse:
    """Each row's highest values, so that a hub does not flood whatever it touches."""
    table = table.tocsr()
    if np.diff(table.indptr).max(initial=0) <= count:
        return table
    cells = table.tocoo()
    kept = rank_in_group(cells.row, -cells.data) < count
    return sparse(cells.row[kept], cells.col[kept], table.shape, cells.data[kept])


def best_columns(table: Sparse, count: int) -> Array:
    """(rows, count): each row's highest columns, best first, and -1 where it has no more."""
    cells = table.tocoo()
    ranks = rank_in_group(cells.row, -cells.data)
    best, kept = np.full((table.shape[0], count), -1, np.int32), ranks < count
    best[cells.row[kept], ranks[kept]] = cells.col[kept]
    return best


def values_at(table: Sparse, candidates: Array) -> Array:
    table = table.tocsr()
    return _values_at(*_arrays(table), table.shape[1], candidates)


def sparse_dots(terms: Sparse, entries: Sparse, candidates: Array) -> Array:
    """Each row of `terms` times its candidates' rows of `entries`."""
    return _sparse_dots(*_arrays(terms), *_arrays(entries), terms.shape[1], candidates)


def dots(terms: Array, entries: Array, candidates: Array) -> Array:
    return _dots(np.ascontiguousarray(terms, np.float32), entries, candidates)


def _arrays(table: Sparse) -> tuple[Array, Array, Array]:
    """Always of the same types, so that each kernel is compiled once."""
    starts, columns = (array.astype(np.int32, copy=False) for array in (table.indptr, table.indices))
    return starts, columns, table.data.astype(np.float32, copy=False)


@njit(cache=True)
def _values_at(starts: Array, columns: Array, values: Array, width: int, candidates: Array) -> Array:
    found, row = np.zeros(candidates.shape, np.float32), np.zeros(width, np.float32)
    for term in range(len(candidates)):
        for at in range(starts[term], starts[term + 1]):
            row[columns[at]] = values[at]
        for place in range(candidates.shape[1]):
            found[term, place] = row[candidates[term, place]]
        for at in range(starts[term], starts[term + 1]):
            row[columns[at]] = 0
    return found


@njit(cache=True)
def _sparse_dots(
    starts: Array,
    columns: Array,
    values: Array,
    other_starts: Array,
    other_columns: Array,
    other_values: Array,
    width: int,
    candidates: Array,
) -> Array:
    found, row = np.zeros(candidates.shape, np.float32), np.zeros(width, np.float32)
    for term in range(len(candidates)):
        for at in range(starts[term], starts[term + 1]):
            row[columns[at]] = values[at]
        for place in range(candidates.shape[1]):
            entry = max(candidates[term, place], 0)
            for at in range(other_starts[entry], other_starts[entry + 1]):
                found[term, place] += row[other_columns[at]] * other_values[at]
        for at in range(starts[term], starts[term + 1]):
            row[columns[at]] = 0
    return found


@njit(cache=True, fastmath=True)
def _dots(terms: Array, entries: Array, candidates: Array) -> Array:
    found = np.empty(candidates.shape, np.float32)
    for term in range(len(candidates)):
        for place in range(candidates.shape[1]):
            entry, total = max(candidates[term, place], 0), np.float32(0)
            for axis in range(terms.shape[1]):
                total += terms[term, axis] * entries[entry, axis]
            found[term, place] = total
    return found

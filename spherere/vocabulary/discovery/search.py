"""Finds the nearest of some vectors: exactly among few, and through an index among many."""

import sys
from functools import cached_property
from typing import Any

import numpy as np

from spherere.errors import missing_extra
from spherere.method.arrays import Array
from spherere.method.neighbours import nearest_rows

EXACT_ROWS = 20_000
_PROBES = 24


class Searcher:
    def __init__(self, vectors: Array, pool: Array) -> None:
        """Only the rows that `pool` marks are found."""
        self.all_vectors, self.rows = vectors, np.flatnonzero(pool).astype(np.int32)
        self.vectors = vectors[self.rows]

    def __call__(self, queries: Array, count: int) -> tuple[Array, Array]:
        """(queries, count) cosines and rows, nearest first and without the query's own; -1 for none."""
        cosines, rows = (
            np.full((len(queries), count + 1), -1, np.float32),
            np.full((len(queries), count + 1), -1),
        )
        if (found := min(count + 1, len(self.rows))) and len(queries):
            cosines[:, :found], places = self._search(self.all_vectors[queries], found)
            rows[:, :found] = np.where(places >= 0, self.rows[places], -1)
        others = np.argsort(rows == queries[:, None], axis=1, kind="stable")[:, :count]
        cosines, rows = (np.take_along_axis(table, others, 1) for table in (cosines, rows))
        return cosines.clip(-1, 1), rows.astype(np.int32)

    def _search(self, queries: Array, count: int) -> tuple[Array, Array]:
        # On macOS, FAISS and torch each bring an OpenMP library, and the two crash in one process.
        if len(self.rows) <= EXACT_ROWS or sys.platform == "darwin":
            return nearest_rows(queries, self.vectors, np.full(len(queries), -1), count)[:2]
        return self._index.search(queries, count)

    @cached_property
    def _index(self) -> Any:
        try:
            import faiss
        except ImportError:
            raise missing_extra(f"Discovery among over {EXACT_ROWS:,} terms", "thesaurus") from None
        lists = int(len(self.rows) ** 0.5)
        index = faiss.index_factory(self.vectors.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
        index.train(self.vectors[:: max(len(self.rows) // (50 * lists), 1)].copy())
        index.add(self.vectors)
        faiss.extract_index_ivf(index).nprobe = _PROBES
        return index

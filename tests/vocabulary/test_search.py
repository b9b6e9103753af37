import sys

import numpy as np
import pytest

from spherere.method.arrays import unit
from spherere.vocabulary.discovery import search

VECTORS = unit(np.random.default_rng(0).normal(size=(2000, 8)))
POOL, QUERIES = np.arange(2000) % 4 > 0, np.arange(300)


def nearest(count):
    cosines = np.where(POOL, VECTORS[QUERIES] @ VECTORS.T, -2)
    cosines[QUERIES, QUERIES] = -2
    return np.argsort(-cosines)[:, :count]


@pytest.mark.parametrize(("platform", "exact_rows"), [("linux", 2000), ("darwin", 100)])
def test_few_rows_and_any_on_macos_are_searched_without_faiss(monkeypatch, platform, exact_rows):
    search.Searcher(VECTORS, POOL)(QUERIES, 1)  # Numba must compile for the real platform
    monkeypatch.setattr(search, "EXACT_ROWS", exact_rows)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faiss", None)
        patch.setattr(sys, "platform", platform)
        _, rows = search.Searcher(VECTORS, POOL)(QUERIES, 5)
    assert rows.tolist() == nearest(5).tolist()


def test_many_rows_are_searched_through_an_index(monkeypatch):
    monkeypatch.setattr(search, "EXACT_ROWS", 100)
    assert search.Searcher(VECTORS, POOL)(QUERIES, 1)[1].tolist() == nearest(1).tolist()


def test_a_small_pool_leaves_gaps():
    rows = search.Searcher(VECTORS, np.arange(2000) < 2)(np.array([0, 7]), 3)[1]
    assert rows[0].tolist() == [1, -1, -1]
    assert sorted(rows[1]) == [-1, 0, 1]

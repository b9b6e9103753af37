import sys

import numpy as np
import pytest

from spherere.method.arrays import unit
from spherere.vocabulary import candidates

KNOWN = unit(np.random.default_rng(0).normal(size=(2000, 8)))


@pytest.mark.parametrize(("platform", "exact_terms"), [("linux", 2000), ("darwin", 100)])
def test_a_small_sheet_and_any_on_macos_are_searched_without_faiss(monkeypatch, platform, exact_terms):
    import spherere.method.neighbours  # noqa: F401  (torch and Numba must see the real platform)

    monkeypatch.setattr(candidates, "_EXACT_SEARCH_TERMS", exact_terms)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faiss", None)
        patch.setattr(sys, "platform", platform)
        search = candidates._searcher(KNOWN)
    cosines, rows = search(KNOWN[:300], 5)
    assert rows.tolist() == np.argsort(-KNOWN[:300] @ KNOWN.T)[:, :5].tolist()
    np.testing.assert_allclose(cosines[:, 0], 1, atol=1e-5)


def test_a_large_sheet_is_searched_through_an_index(monkeypatch):
    monkeypatch.setattr(candidates, "_EXACT_SEARCH_TERMS", 100)
    assert candidates._searcher(KNOWN)(KNOWN[:300], 5)[1][:, 0].tolist() == list(range(300))

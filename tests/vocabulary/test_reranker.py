import numpy as np
import pytest

from spherere.storage.terms import Texts
from spherere.training.session import TrainingSession
from spherere.vocabulary.discovery import reranker
from spherere.vocabulary.discovery.catalogue import Catalogue
from spherere.vocabulary.discovery.reranker import Opinions, Reranker, Shortlists, fit_blend, reranked
from tests.simulated_cuda import simulated_cuda
from tests.tiny_encoder import save_tiny_encoder


def lettered(folder, device="cpu"):
    """Each term is spelled with its parent's letter, and the tiny encoder reads letters."""
    labels = [letter * 3 for letter in "abcdef"] + [
        f"{letter * 2}{at}" for at in range(20) for letter in "uvwxyz"
    ]
    entries, none = np.arange(len(labels)), np.empty((0, 3), int)
    catalogue = Catalogue(Texts(labels), entries, Texts([""] * len(labels)), entries < 6, none, none)
    candidates = np.tile(np.arange(6), (120, 1))
    lists = Shortlists(entries[6:], candidates, candidates, candidates == entries[6:, None] % 6)
    return Reranker(save_tiny_encoder(folder), "tiny", catalogue, device), lists


def test_fine_tuning_teaches_parents_that_hold_for_other_terms(tmp_path, monkeypatch):
    monkeypatch.setattr(reranker, "_RATE", 0.01)
    monkeypatch.setattr(reranker, "_LEAST_STEPS", 150)
    (student, lists), (other, _) = lettered(tmp_path / "one"), lettered(tmp_path / "two")
    unseen = lists.take(np.arange(90, 120))

    def share_right():
        return unseen.right[np.arange(30), other.opinions(unseen).shares.argmax(axis=1)].mean()

    assert share_right() < 0.5
    other.load(student.fine_tune(lists.take(np.arange(90)), 0, TrainingSession()))
    assert share_right() > 0.9


def test_it_is_tuned_and_asked_on_a_gpu(tmp_path):
    with simulated_cuda():
        student, lists = lettered(tmp_path, "cuda:0")
        student.load(student.fine_tune(lists, 0, TrainingSession(device="cuda:0")))
        assert next(student.backbone.parameters()).is_cuda
        np.testing.assert_allclose(np.exp(student.opinions(lists).shares).sum(axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize("is_useful", [True, False])
def test_the_encoder_counts_for_as_much_as_it_is_right(is_useful):
    rng, rows = np.random.default_rng(0), np.arange(6000).reshape(-1, 6)
    right, chances = rows.ravel() % 6 == 1, np.tile([0.4, 0.35, 0.05, 0.05, 0.05, 0.05], 1000)
    scores = np.exp(2 * rng.normal(size=rows.shape) + 4 * is_useful * right[rows])
    opinions = Opinions(rows, np.log(scores / scores.sum(axis=1, keepdims=True)))
    blend = fit_blend(chances, right, opinions)
    if is_useful:
        assert (reranked(chances, opinions, blend)[rows].argmax(axis=1) == 1).mean() > 0.85
    else:
        assert blend[1] < 0.1

import numpy as np
import pytest

from spherere.vocabulary.discovery.confidence import label_confidences
from spherere.vocabulary.discovery.grouping import _groups
from spherere.vocabulary.discovery.lists import Scored


def scored(count, share, seed):
    """One candidate a term, from a ranker that is three times too sure."""
    rng = np.random.default_rng(seed)
    right, rows = rng.random(count) < share, np.arange(count)
    signs = np.column_stack([3 * rng.normal(2.4 * right - 1.2), np.full(count, -1)])
    return Scored(rows, rows, rows, np.zeros(count, bool), np.zeros(count, int), signs, right, right)


@pytest.mark.parametrize("share", [0.03, 0.3, 0.8])
def test_confidence_is_true_whatever_share_of_the_list_is_synonyms(share):
    real = scored(20_000, share, 1)
    confidence = label_confidences(scored(3000, 0.3, 0), real)[1]
    assert confidence.mean() == pytest.approx(share, abs=0.03)
    assert confidence[confidence > 0.5].mean() == pytest.approx(real.right[confidence > 0.5].mean(), abs=0.08)


def test_a_list_without_synonyms_gets_next_to_none():
    assert (label_confidences(scored(3000, 0.3, 0), scored(1000, 0, 1))[1] > 0.5).sum() <= 2


def test_a_short_list_is_not_taken_to_be_as_full_of_synonyms_as_rehearsal():
    rehearsed = scored(3000, 0.5, 0)
    taken = [(label_confidences(rehearsed, scored(5, 0, seed))[1] > 0.5).sum() for seed in range(1, 41)]
    assert sum(taken) <= 6  # of 200 new concepts


def test_no_chain_of_synonyms_joins_two_concepts():
    bus, omnibus, coach, stroller, pram = range(5)
    pairs = {(bus, omnibus): 0.95, (stroller, pram): 0.9, (bus, coach): 0.8, (coach, stroller): 0.7}
    assert sorted(map(sorted, _groups(pairs))) == [[bus, omnibus, coach], [stroller, pram]]

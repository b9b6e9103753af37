import numpy as np
import pytest
import torch

from spherere.components.sphere import SkipGram
from spherere.components.sphere.skipgram import train_skipgram
from spherere.evaluation.retrieval import average_precision
from spherere.method.skipgram import SHARED_NEGATIVES, context_weights, skipgram_loss, skipgram_step
from spherere.training.session import TrainingSession

LENGTH, WINDOW, NEGATIVES = 6, 2, 5


@pytest.mark.parametrize("taper", [False, True])
def test_a_step_follows_autograds_gradient_of_the_literal_loss(taper):
    torch.manual_seed(0)
    vectors, contexts = torch.randn(9, 4, requires_grad=True), torch.randn(9, 4, requires_grad=True)
    rows = torch.randint(9, (3, LENGTH + SHARED_NEGATIVES))
    loss, contexts_counted = 0, 0
    for chunk, negatives in zip(rows[:, :LENGTH], rows[:, LENGTH:], strict=True):
        for i, j in np.ndindex(LENGTH, LENGTH):
            if 0 < abs(i - j) <= WINDOW:
                weight = (WINDOW + 1 - abs(i - j)) / WINDOW if taper else 1
                noise = torch.sigmoid(-contexts[negatives] @ vectors[chunk[i]]).log().mean()
                loss -= weight * (
                    torch.sigmoid(contexts[chunk[j]] @ vectors[chunk[i]]).log() + NEGATIVES * noise
                )
                contexts_counted += weight
    loss.backward()
    stepped, weights = (
        [table.detach().clone() for table in (vectors, contexts)],
        context_weights(LENGTH, WINDOW, NEGATIVES, taper=taper),
    )
    scores = skipgram_step(*stepped, rows, weights, 0.1)
    torch.testing.assert_close(stepped, [table - 0.1 * table.grad for table in (vectors, contexts)])
    assert skipgram_loss(scores, weights) == pytest.approx(loss.item() / contexts_counted, rel=1e-5)


def walks_within(groups, length):
    rng = np.random.default_rng(0)
    return np.array(
        [
            [pair, *rng.choice(np.flatnonzero(groups == group), length - 1)]
            for pair, group in enumerate(groups)
        ]
    )


@pytest.mark.parametrize("length", [25, 60])
def test_vectors_follow_the_walks_and_collapse_when_those_are_shuffled(length):
    groups = np.arange(600) % 4
    walks = walks_within(groups, length)
    shuffled = np.random.default_rng(0).permutation(walks.ravel()).reshape(walks.shape)
    learnt = [
        train_skipgram(steps, np.bincount(walks.ravel()), SkipGram(), 0, TrainingSession())
        for steps in (walks, shuffled)
    ]
    real, control = (average_precision(each.vectors, groups)["ap@10"] for each in learnt)
    assert real > 0.95
    assert control < 0.3


def test_anchors_stay_frozen_and_draw_their_groups_to_them():
    groups = np.arange(400) % 2
    walks = walks_within(groups, 25)
    anchors = np.tile(np.array([[1, -1], [-1, 1]], np.float32), (50, 1))
    learnt = train_skipgram(
        walks, np.bincount(walks.ravel()), SkipGram(dimension=2), 0, TrainingSession(), (anchors, anchors)
    )
    np.testing.assert_array_equal(learnt.vectors[:100], anchors)
    np.testing.assert_array_equal(learnt.vectors.argmax(axis=1), groups)


@pytest.mark.parametrize("pairs", [2, 5, 20, 60, 150, 300])
def test_few_pairs_do_not_diverge(pairs):
    walks = walks_within(np.arange(pairs) % 2, 25)
    learnt = train_skipgram(walks, np.bincount(walks.ravel()), SkipGram(), 0, TrainingSession())
    assert learnt.losses[-1] < (1 + SkipGram().negatives) * np.log(2)

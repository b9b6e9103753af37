"""Table 1, both samplers and fold-in, against literal readings."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from spherere.method.anchors import Anchors, FoldIn
from spherere.method.arrays import unit
from spherere.method.walks import candidate_boost, minibatch_walks, stratified_walks
from spherere.method.weights import pair_set, pair_weights

RNG = np.random.default_rng(1)
PROJECTIONS = RNG.normal(size=(3, 3, 3)).astype(np.float32)
TERMS = unit(RNG.normal(size=(6, 3)))
SUBJECTS = np.array([0, 1, 2, 3, 4, 5, 1])
LABELS = [0, 0, 1, 2, None, None, None]
PRIORS = np.vstack([np.eye(3)[LABELS[:4]], RNG.dirichlet(np.ones(3), 3)])
PAIRS = pair_set(PROJECTIONS, TERMS, SUBJECTS, PRIORS, np.array([label is not None for label in LABELS]))
COUNT, GAMMA, DRAWS = len(LABELS), 2.5, 60_000


def cosine(i, j, m):
    a, b = (PROJECTIONS[m].T @ TERMS[SUBJECTS[k]] - TERMS[SUBJECTS[k]] for k in (i, j))
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def table_1(i, j, gamma=1.0):
    """The row of the table that applies, and its weight, with γ on an unlabelled candidate."""
    if LABELS[i] is not None and LABELS[j] is not None:
        return (1, 1.0) if LABELS[i] == LABELS[j] else (2, 0.0)
    if LABELS[i] is not None:
        return 3, gamma * PRIORS[j, LABELS[i]] * (cosine(i, j, LABELS[i]) + 1) / 2
    if LABELS[j] is not None:
        return 4, PRIORS[i, LABELS[j]] * (cosine(i, j, LABELS[j]) + 1) / 2
    return 5, sum(PRIORS[i, m] * gamma * PRIORS[j, m] * (cosine(i, j, m) + 1) for m in range(3)) / 2


@pytest.mark.parametrize("row", [1, 2, 3, 4, 5])
def test_each_row_of_table_1(row):
    cases = [case for case in product(range(COUNT), repeat=2) if table_1(*case)[0] == row]
    assert cases
    weights = pair_weights(PAIRS)
    np.testing.assert_allclose(
        [weights[case] for case in cases], [table_1(*case)[1] for case in cases], atol=1e-6
    )


def equation_3(start, size, gamma):
    """Eq. (3), averaged over every minibatch that has any weight."""
    chances, weights = (np.zeros(COUNT), np.array([table_1(start, j, gamma)[1] for j in range(COUNT)]))
    for minibatch in map(list, product(range(COUNT), repeat=size)):
        if weights[minibatch].sum():
            np.add.at(chances, minibatch, weights[minibatch] / weights[minibatch].sum())
    return chances / chances.sum()


def stratified(start, gamma):
    boosted = PRIORS * np.array([1 if label is not None else gamma for label in LABELS])[:, None]
    chances = np.zeros(COUNT)
    for j, m in product(range(COUNT), range(3)):
        both_labelled = LABELS[start] is not None and LABELS[j] is not None
        closeness = 1 if both_labelled else (1 + cosine(start, j, m)) / 2
        chances[j] += PRIORS[start, m] * boosted[j, m] / boosted[:, m].sum() * closeness
    return chances / chances.sum()


def fit(steps, chances):
    counts = np.bincount(steps, minlength=COUNT)
    assert not counts[chances == 0].any()
    return chisquare(counts[chances > 0], chances[chances > 0] * len(steps)).pvalue


@pytest.mark.parametrize("start", [0, 3, 4, 6])
def test_the_minibatch_sampler_draws_equation_3(start):
    walks = minibatch_walks(
        PAIRS, candidate_boost(PAIRS, GAMMA), np.full(DRAWS, start), 2, 3, np.random.default_rng(start)
    )
    assert fit(walks[:, 1], equation_3(start, 3, GAMMA)) > 0.001
    assert fit(walks[:, 1], equation_3(start, 3, 1.0)) < 1e-6
    assert fit(walks[:, 1], equation_3(start, 2, GAMMA)) < 1e-6


@pytest.mark.parametrize("start", [0, 3, 4, 6])
def test_the_stratified_sampler_divides_each_relation_by_its_mass(start):
    walks = stratified_walks(
        PAIRS, candidate_boost(PAIRS, GAMMA), np.full(DRAWS, start), 3, np.random.default_rng(start)
    )
    assert fit(walks[:, 1], stratified(start, GAMMA)) > 0.001
    assert fit(walks[walks[:, 1] == 5, 2], stratified(5, GAMMA)) > 0.001
    assert fit(walks[:, 1], stratified(start, 1.0)) < 1e-6


def test_fold_in_is_the_weighted_mean_of_the_other_anchors():
    vectors = unit(np.random.default_rng(2).normal(size=(4, 5)))
    anchors = Anchors(np.arange(4, dtype=np.uint64), np.array(LABELS[:4]), TERMS[:4], vectors, vectors)
    folded = FoldIn(anchors, PROJECTIONS)(TERMS, SUBJECTS[4:], PRIORS[4:], np.array([9, 9, 1], np.uint64))
    literal = [sum(table_1(i, j)[1] * vectors[j] for j in range(4) if (i, j) != (6, 1)) for i in (4, 5, 6)]
    np.testing.assert_allclose(folded, unit(np.array(literal)), atol=1e-5)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spherere.features import Features
from spherere.features.pairs import PairFeatures
from spherere.method.graph import build_graph
from spherere.method.screen import Trial
from spherere.method.space import sketches
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Pairs
from tests.method.test_evidence import EDGES, KINDS, RELATIONS, TERMS, terms_of


@given(EDGES, st.booleans(), st.booleans())
def test_a_pairs_own_label_is_not_among_the_screens_features(edges, subject_known, object_known):
    vectors, every = sketches(np.random.default_rng(0).normal(size=(TERMS, 8))), np.arange(TERMS)
    terms = terms_of(nodes=every, sketches=vectors)
    pair, known = Pairs(terms, every[:1], every[1:2]), np.array([[subject_known, object_known]])
    others = [edge for edge in edges if edge[:2] != (0, 1)] or [(2, 3, 0)]

    def features(edges):
        graph = build_graph(np.array(edges), TERMS, RELATIONS)
        knowledge = Knowledge(graph, np.eye(KINDS), vectors, every, None)
        return PairFeatures(knowledge, pair, Features().groups).for_screen(every[:1], known, 0)

    for relation in range(RELATIONS):
        np.testing.assert_array_equal(features([*others, (0, 1, relation)]), features(others))


def trial(scores, errors, relations=None):
    zeros = np.zeros(len(scores), int)
    return Trial(scores, zeros, zeros if relations is None else relations, np.array([errors, 0, 0]))


@pytest.mark.parametrize(("errors", "lost"), [(1000, 10), (10**6, 100), (0, 1)])
def test_the_threshold_loses_a_share_of_the_errors_and_few_of_the_related_pairs(errors, lost):
    scores = np.random.default_rng(0).permutation(100_000).astype(float)
    tried, *untried = trial(scores, errors).thresholds(0.01)
    assert (scores >= tried).sum() == lost
    assert untried == [np.inf, np.inf]


def test_a_small_relation_is_not_given_up():
    scores = np.arange(100_000.0)
    threshold = trial(scores, 10**6, relations=scores >= 99_000).thresholds(0.01)[0]
    assert (scores >= threshold).sum() == 5


@pytest.mark.parametrize(("pairs", "tolerance"), [(999, 0.01), (100_000, 0)])
def test_too_few_pairs_or_no_tolerance_dismiss_nothing(pairs, tolerance):
    assert trial(np.zeros(pairs), 500).thresholds(tolerance)[0] == np.inf

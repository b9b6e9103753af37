import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spherere.method.agreement import OneWay, agreed

SYMMETRIC, DIRECTED = np.array([1, 1, 0, 0, 0], bool), np.array([0, 0, 1, 1, 0], bool)


@given(st.integers(0, 10**6), st.sampled_from([0.05, 0.5, 5]), st.sampled_from([0, 1.5]))
def test_the_two_orders_never_contradict_each_other(seed, evenness, handicap):
    rng, handicaps = np.random.default_rng(seed), np.array([0, 0, 0, 0, handicap])
    one, other = (OneWay(rng.dirichlet([evenness] * 5, 200), rng.random(200) + 1e-6) for _ in range(2))
    forward, labels = agreed(one, other, SYMMETRIC, DIRECTED, handicaps)
    backward, turned = agreed(other, one, SYMMETRIC, DIRECTED, handicaps)
    np.testing.assert_allclose(forward.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(forward[:, SYMMETRIC], backward[:, SYMMETRIC], atol=1e-6)
    assert (labels == turned)[SYMMETRIC[labels] | SYMMETRIC[turned]].all()
    assert not (DIRECTED[labels] & (labels == turned)).any()


def test_an_order_that_training_never_showed_has_no_say():
    taught = OneWay(np.array([[0.9, 0, 0, 0, 0.1], [0, 0, 0.8, 0, 0.2]]), np.full(2, 0.9))
    strange = OneWay(np.array([[0, 0, 0, 0, 1], [0, 0, 0.99, 0, 0.01]]), np.full(2, 0.001))
    probabilities, labels = agreed(taught, strange, SYMMETRIC, DIRECTED, np.zeros(5))
    assert labels.tolist() == [0, 2]
    np.testing.assert_allclose(probabilities, taught.probabilities, atol=0.01)
    assert agreed(strange, taught, SYMMETRIC, DIRECTED, np.zeros(5))[1].tolist() == [0, 4]

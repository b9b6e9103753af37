import numpy as np
import pytest

from spherere.method.mixture import estimate_shares

CENTRES, USUAL, IS_UNRELATED = np.array([0, 2, 4]), np.full(3, 1 / 3), np.array([False, True, True])


def ratios(shares, count=20_000):
    rng = np.random.default_rng(0)
    return -((rng.normal(rng.choice(CENTRES, count, p=shares))[:, None] - CENTRES) ** 2) / 2


@pytest.mark.parametrize("shares", [(0.05, 0.9, 0.05), (0.6, 0, 0.4)])
def test_the_shares_are_found_though_the_kinds_overlap(shares):
    assert estimate_shares(ratios(shares), USUAL, IS_UNRELATED, None) == pytest.approx(shares, abs=0.02)


def test_a_given_share_of_unrelated_pairs_stands():
    shares = estimate_shares(ratios((0.05, 0.05, 0.9)), USUAL, IS_UNRELATED, 0.5)
    assert shares[0] == pytest.approx(0.5)
    assert shares[2] > 0.45


def test_one_pair_barely_moves_the_usual_shares():
    assert estimate_shares(ratios((1, 0, 0), 1), USUAL, IS_UNRELATED, None) == pytest.approx(USUAL, abs=0.07)

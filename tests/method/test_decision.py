import numpy as np
import pytest
from scipy.special import log_softmax

from spherere.components.decision import DecisionRule
from spherere.components.decision.fit import judge_encoder
from spherere.components.decision.predictor import Decider
from spherere.method.decision import SHIFTS, blend, choose, fit_blend, fit_margin
from spherere.method.scores import calibration_bins, calibration_error, confusion_matrix, score_relations
from spherere.method.splits import lexical_split, random_split


@pytest.fixture
def truth():
    """Log probabilities, mostly for class 0, and labels that really follow them."""
    rng = np.random.default_rng(0)
    beliefs = log_softmax(rng.normal(size=(20_000, 3)) + np.array([2, 0, 0]), axis=1)
    return beliefs, (beliefs + rng.gumbel(size=beliefs.shape)).argmax(axis=1)


def test_calibration_mends_overconfidence(truth):
    beliefs, labels = truth
    bold = log_softmax(3 * beliefs, axis=1)
    mended = blend(fit_blend([bold], labels, [1]), [bold])
    before, after = (
        calibration_error(calibration_bins(np.exp(p.max(axis=1)), p.argmax(axis=1) == labels))
        for p in (bold, mended)
    )
    assert before > 0.1
    assert after < 0.015


def test_fusion_ignores_an_expert_that_knows_nothing(truth):
    beliefs, labels = truth
    assert fit_blend([beliefs, beliefs[::-1]], labels, [0.5, 0.5])[:2] == pytest.approx([1, 0], abs=0.05)


def test_the_margin_lifts_f1_where_unrelated_pairs_abound(truth):
    beliefs, labels = truth
    margin = fit_margin(beliefs[:500], labels[:500], 0)
    plain, tuned = (
        score_relations(confusion_matrix(labels, choose(beliefs, 0, m), 3), "abc", 0)["f1_without_unrelated"]
        for m in (0, margin)
    )
    assert tuned > plain + 0.02


def test_the_expected_share_moves_beliefs_by_bayes_rule():
    decider = Decider(DecisionRule(None, 0 * SHIFTS, unrelated_share=0.5), 1, 0.9)
    np.testing.assert_allclose(
        decider.probabilities(np.log([[0.3, 0.5, 0.2]])), [[0.06, 0.9, 0.04]], rtol=1e-5
    )


def test_the_margin_follows_the_expected_share():
    rng = np.random.default_rng(0)
    beliefs = log_softmax(2 * rng.normal(size=(100_000, 3)), axis=1)
    labels = (beliefs + rng.gumbel(size=beliefs.shape)).argmax(axis=1)
    kept = (labels == 0) | (rng.random(len(labels)) < 0.05)  # a third are unrelated, and then nine in ten
    margins = np.array([fit_margin(beliefs[:2000], labels[:2000], 0, shift) for shift in SHIFTS])

    def f1(margins):
        decider = Decider(DecisionRule(None, margins, unrelated_share=1 / 3), 0, np.mean(labels[kept] == 0))
        confusion = confusion_matrix(labels[kept], decider.labels(beliefs[kept]), 3)
        return score_relations(confusion, "abc", 0)["f1_without_unrelated"]

    assert f1(margins) > f1(0 * margins + margins[SHIFTS == 0]) + 0.02


def test_splits_keep_terms_or_pairs_apart():
    subjects, objects = np.random.default_rng(0).integers(500, size=(2, 5000)).astype(np.uint64)
    parts = lexical_split(subjects, objects, 0)
    terms = [{*subjects[parts == part], *objects[parts == part]} for part in range(3)]
    assert all(terms)
    assert len(set.union(*terms)) == sum(map(len, terms))
    parts = random_split(subjects, objects, 0)
    np.testing.assert_array_equal(parts, random_split(objects, subjects, 0))
    assert np.bincount(parts) / len(parts) == pytest.approx([0.7, 0.05, 0.25], abs=0.02)


@pytest.mark.parametrize(
    ("pairs", "chance", "least_gain", "used"),
    [
        (5, 0.6, 0.02, True),
        (5, 0.4, 0.02, False),
        (500, 0.505, 0.02, False),
        (5, 0.4, None, True),
        (0, 0.4, 0.02, True),
    ],
)
def test_an_encoder_is_kept_unless_the_held_out_pairs_gain_too_little(pairs, chance, least_gain, used):
    before, after = (np.log(np.tile([right, 1 - right], (pairs, 1))) for right in (0.5, chance))
    assert judge_encoder(before, after, np.zeros(pairs, int), least_gain).used == used

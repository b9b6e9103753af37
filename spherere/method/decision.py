"""From logits to calibrated probabilities and a label, with settings fitted on held-out pairs."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
from scipy.ndimage import gaussian_filter1d
from scipy.special import logit

from spherere.method.arrays import Array, log_softmax, one_hot

# A few held-out pairs should barely move the fit from where it starts.
_WEIGHT_PULL, _BIAS_PULL = 20, 30
_SWAMPING_SHARE = 0.6
_MARGINS, _SMOOTHING = np.linspace(-1, 2, 31), 3
SHIFTS = np.arange(-4.0, 9)  # for each, a model keeps the margin that suits a collection so shifted


def blend(coefficients: Array, experts: Sequence[Array]) -> Array:
    """Log probabilities from a weight per expert, followed by a bias per relation."""
    weights, bias = np.split(coefficients, [len(experts)])
    return log_softmax(np.tensordot(weights, np.stack(experts), 1) + bias).astype(np.float32)


def fit_blend(experts: Sequence[Array], relations: Array, start: Sequence[float]) -> Array:
    """The coefficients of greatest likelihood. With one expert this is temperature scaling."""
    count = experts[0].shape[1]
    origin = np.concatenate([start, np.zeros(count)])
    pull = np.repeat([_WEIGHT_PULL, _BIAS_PULL], [len(experts), count])
    targets = one_hot(relations, count)

    def loss(coefficients: Array) -> tuple[float, Array]:
        blended = blend(coefficients, experts).astype(np.float64)
        errors, moved = np.exp(blended) - targets, coefficients - origin
        gradient = np.concatenate([[(errors * expert).sum() for expert in experts], errors.sum(axis=0)])
        return (pull * moved**2).sum() / 2 - (targets * blended).sum(), gradient + pull * moved

    fitted: Array = scipy.optimize.minimize(loss, origin, jac=True, method="L-BFGS-B").x
    return fitted


def shifted(log_probabilities: Array, unrelated: int | None, shift: float) -> Array:
    """The same beliefs with `shift` added to the log odds of the unrelated class."""
    is_unrelated = np.arange(log_probabilities.shape[1]) == unrelated
    return log_softmax(log_probabilities + np.float32(shift) * is_unrelated)


def share_shift(trained: float, expected: float) -> float:
    """Bayes' rule for a collection whose share of unrelated pairs differs from training's."""
    return float(logit(expected) - logit(trained))


def unsure_rows(log_probabilities: Array, sure_above: float) -> Array:
    return np.flatnonzero(log_probabilities.max(axis=1) <= np.log(sure_above))


def choose(log_probabilities: Array, unrelated: int | None, margin: float) -> Array:
    """The likeliest relation, except that the unrelated class must win by `margin` in log odds."""
    handicap = margin * (np.arange(log_probabilities.shape[1]) == unrelated)
    labels: Array = np.argmax(log_probabilities - handicap, axis=1)
    return labels


def fit_margin(log_probabilities: Array, relations: Array, unrelated: int, shift: float = 0) -> float:
    """The margin with the best weighted F1, leaving the unrelated class out if it would swamp it.

    F1 on a few hundred pairs is jagged, so the labels are mixed with the calibrated probabilities,
    and each margin's score with its neighbours'. A `shift` makes unrelated pairs count for more.
    """
    count = log_probabilities.shape[1]
    truth = 0.25 * one_hot(relations, count) + 0.75 * np.exp(log_probabilities)
    truth[:, unrelated] *= np.exp(shift)
    support, sizes = truth.sum(axis=0), truth.sum(axis=1)
    weights = support.copy()
    weights[unrelated] *= support[unrelated] < _SWAMPING_SHARE * support.sum()

    def score(margin: float) -> float:
        chosen = choose(log_probabilities, unrelated, margin - shift)
        right = np.bincount(chosen, truth[np.arange(len(chosen)), chosen], count)
        return float(2 * right / np.maximum(np.bincount(chosen, sizes, count) + support, 1e-9) @ weights)

    scores = gaussian_filter1d([score(margin) for margin in _MARGINS], _SMOOTHING, mode="nearest")
    return float(_MARGINS[np.argmax(scores - 1e-6 * abs(_MARGINS))])

"""From the ranker's scores to the chance of being right, for the kind of list that was given."""

from typing import NamedTuple

import numpy as np
import scipy.optimize
from scipy.special import expit

from spherere.method.arrays import Array, rank_in_group
from spherere.vocabulary.discovery.catalogue import CHILD, PARENT
from spherere.vocabulary.discovery.lists import Scored

_TRUST = 4.0  # in the ranker's own logit, where rehearsal has little to say
_TELLING = -2.0
# A short list is taken to be mostly like the rehearsed ones, but for synonyms, of which those are full.
_USUAL_TERMS, _USUAL_LABELS = 8, 0.1


class _Share(NamedTuple):
    """Of a list's terms that have an answer to a question."""

    expected: float | None  # see `_shift`
    most: float  # by which a list may raise the answers' log odds


def _inputs(scored: Scored, as_other: Array) -> Array:
    sureness = -np.log1p(-0.99 * np.exp(scored.signs[:, 1]))
    columns = [scored.signs.clip(-15, 15), sureness, as_other, as_other * sureness, np.ones(len(sureness))]
    return np.column_stack(columns).astype(np.float64)


def _fitted(inputs: Array, right: Array) -> Array:
    """A logistic regression, held near the first input. Those of libraries can only be held near zero."""
    usual = np.eye(inputs.shape[1])[0]

    def loss(weights: Array) -> tuple[float, Array]:
        logits, moved = inputs @ weights, weights - usual
        value = np.logaddexp(0, logits).sum() - logits @ right + _TRUST * moved @ moved / 2
        return value, (expit(logits) - right) @ inputs + _TRUST * moved

    def curvature(weights: Array) -> Array:
        chances = expit(inputs @ weights)
        return (inputs.T * chances * (1 - chances)) @ inputs + _TRUST * np.eye(len(usual))

    return scipy.optimize.minimize(loss, usual, jac=True, hess=curvature, method="trust-exact").x


def _best(lists: Array, logits: Array) -> Array:
    return logits[rank_in_group(lists, -logits) == 0]


def _shift(rehearsed: Array, real: Array, rehearsed_terms: int, terms: int, expected: float | None) -> float:
    """How much likelier this list's terms are to have an answer than the rehearsed ones, in log odds.

    It is the fixed point of Saerens, Latinne and Decaestecker (2002), on each term's best logit.
    `expected` is the share of a list too short to tell; unset, that of rehearsal.
    """
    usual = (expit(rehearsed).sum() + 0.5) / (rehearsed_terms + 1)

    def excess(shift: float) -> float:
        share = (expit(real + shift).sum() + (expected or usual) * _USUAL_TERMS) / (terms + _USUAL_TERMS)
        return float(np.log(share / (1 - share) * (1 - usual) / usual) - shift)

    return float(scipy.optimize.brentq(excess, -30, 30))


def label_confidences(rehearsed: Scored, real: Scored) -> tuple[Array, Array]:
    """A list may hold no synonyms at all, or little else."""
    by_kind = dict.fromkeys([(0, False), (0, True)], _Share(_USUAL_LABELS, np.inf))
    return _confidences(rehearsed, real, by_kind, np.zeros(len(rehearsed.terms)), 0)


def newness(rehearsed: Scored, real: Scored, defined: Array) -> Array:
    """Each entry's chance of naming no known concept.

    A list in which many labels of known concepts are found holds others that matching misses. Terms
    with definitions often come from another source than those without, so each has a share of its own.
    """
    chances = np.ones(len(defined))
    (past, past_inputs), (now, inputs) = _best_known(rehearsed), _best_known(real)
    if past.is_known.any():
        weights = _fitted(past_inputs, past.is_known)
        for kind in np.unique(defined[now.terms]):
            own = defined[now.terms] == kind
            logits = inputs[own] @ weights
            shift = _shift(past_inputs @ weights, logits, len(past.terms), len(logits), _USUAL_LABELS)
            chances[now.terms[own]] = expit(-logits - shift)
    return chances


def _best_known(scored: Scored) -> tuple[Scored, Array]:
    """Each term's best known candidate, and the inputs of its regression."""
    known = scored.take(~scored.is_new)
    best = known.take(rank_in_group(known.lists, -known.signs[:, 0]) == 0)
    inputs = _inputs(best, np.zeros(len(best.terms)))
    # Below some score, a candidate says nothing either way.
    return best, np.column_stack([np.logaddexp(inputs[:, 0], _TELLING), inputs])


def place_confidences(rehearsed: Scored, real: Scored, entries: int, others: Array) -> tuple[Array, Array]:
    """`others` is each entry's chance of going by another label than a preferred one.

    A list of leaves lowers the odds of links between inner concepts. None raises them, since synonyms that
    were not grouped look like such links too.
    """
    by_kind = dict.fromkeys([(PARENT, True), (CHILD, False)], _Share(None, 0))
    (own, preferred), (_, other) = (
        _confidences(rehearsed, real, by_kind, rehearsed.terms >= entries, is_other) for is_other in (0, 1)
    )
    return own, (preferred + others[real.terms] * (other - preferred)).astype(np.float32)


def _confidences(
    rehearsed: Scored, real: Scored, by_kind: dict[tuple[int, bool], _Share], as_other: Array, is_other: int
) -> tuple[Array, Array]:
    """Of both. `by_kind` holds the questions, of known or new candidates, that some lists never answer."""
    own, other = np.zeros(len(rehearsed.terms), np.float32), np.zeros(len(real.terms), np.float32)
    past_terms, terms = (len(np.unique(scored.lists)) for scored in (rehearsed, real))
    past_inputs, inputs = _inputs(rehearsed, as_other), _inputs(real, np.full(len(real.terms), is_other))
    for question in np.unique(real.questions).tolist():
        for is_new in (False, True):
            past, now = ((each.questions == question) & (each.is_new == is_new) for each in (rehearsed, real))
            weights = _fitted(past_inputs[past], rehearsed.right[past])
            past_logits, logits = past_inputs[past] @ weights, inputs[now] @ weights
            if (share := by_kind.get((question, is_new))) and past.any():
                best = _best(rehearsed.lists[past], past_logits), _best(real.lists[now], logits)
                logits += min(_shift(*best, past_terms, terms, share.expected), share.most)
            own[past], other[now] = expit(past_logits), expit(logits)
    return own, other

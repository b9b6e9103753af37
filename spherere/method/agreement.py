"""Makes the answers for (x, y) and (y, x) agree."""

from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array

_TINY = 1e-9


class OneWay(NamedTuple):
    probabilities: Array  # (n, labels)
    trust: Array  # (n,): how like training's pairs each is in this order


def agreed(
    forward: OneWay, backward: OneWay, symmetric: Array, directed: Array, handicaps: Array
) -> tuple[Array, Array]:
    """The forward probabilities and labels. A label must lead by its handicap, in log odds.

    A symmetric relation gets the mean of both ways, and a directed one loses what the other way claims.
    Each way counts by its trust, since a sheet that lists pairs in one order teaches nothing of the other.
    """
    weight = (forward.trust / (forward.trust + backward.trust))[:, None]
    shared = (weight * forward.probabilities + (1 - weight) * backward.probabilities) * symmetric

    def adjusted(own: OneWay, other: OneWay) -> Array:
        claimed = directed * other.probabilities * np.minimum(other.trust / own.trust, 1)[:, None]
        rest = ~symmetric * (own.probabilities + _TINY) * (1 - claimed + _TINY)
        left = (1 - shared.sum(axis=1, keepdims=True)).clip(0)
        return shared + rest * left / np.maximum(rest.sum(axis=1, keepdims=True), _TINY**3)

    both = adjusted(forward, backward), adjusted(backward, forward)
    own, other = (np.where(symmetric, -1e3, np.log(each + _TINY) - handicaps) for each in both)
    labels, own_best, other_best = own.argmax(axis=1), own.max(axis=1), other.max(axis=1)
    loses = own_best + np.log(forward.trust) <= other_best + np.log(backward.trust)
    yields = np.flatnonzero(directed[labels] & (labels == other.argmax(axis=1)) & loses)
    own[yields, labels[yields]] = -999  # so it keeps the relation only where there is no other
    labels[yields] = own[yields].argmax(axis=1)
    to_beat = weight[:, 0] * own_best + (1 - weight[:, 0]) * other_best
    is_symmetric = symmetric.any() & (np.log(shared.max(axis=1) + _TINY) > to_beat)
    return both[0].astype(np.float32), np.where(is_symmetric, shared.argmax(axis=1), labels)

"""A model's fitted decision rule, for a collection with its own share of unrelated pairs."""

import numpy as np

from spherere.components.decision import DecisionRule
from spherere.method.arrays import Array
from spherere.method.decision import SHIFTS, blend, choose, share_shift, shifted, unsure_rows


class Decider:
    """Beliefs are log probabilities under the rule's own share of unrelated pairs."""

    def __init__(self, rule: DecisionRule, unrelated: int | None, share: float | None) -> None:
        self._rule, self._unrelated, self._shift = rule, unrelated, 0.0
        if share is not None and rule.unrelated_share is not None:
            self._shift = share_shift(float(rule.unrelated_share), share)
        self._trained_margin, margin = np.interp([0, self._shift], SHIFTS, rule.margins).tolist()
        self._margin = margin - self._shift
        self.handicap = margin  # of the unrelated class, in the `probabilities`

    def calibrated(self, classifier: Array) -> Array:
        return blend(self._rule.calibration, [classifier])

    def fused(self, beliefs: Array, encoder: Array) -> Array:
        assert self._rule.fusion is not None
        return blend(self._rule.fusion, [beliefs, encoder])

    def unsure(self, beliefs: Array, sure_above: float) -> Array:
        """The rows in doubt. What is doubtful moves with the boundary of the unrelated class."""
        return unsure_rows(shifted(beliefs, self._unrelated, self._trained_margin - self._margin), sure_above)

    def labels(self, beliefs: Array) -> Array:
        return choose(beliefs, self._unrelated, self._margin)

    def leads(self, beliefs: Array) -> Array:
        """By how much each label is ahead of the next, in log odds."""
        ranked = np.sort(shifted(beliefs, self._unrelated, -self._margin), axis=1)
        return ranked[:, -1] - ranked[:, -2:][:, 0]

    def unshifted(self, unrelated: float) -> float:
        """The belief in the unrelated class that comes to this probability in the collection."""
        return float(-np.log1p((1 / unrelated - 1) * np.exp(self._shift)))

    def probabilities(self, beliefs: Array) -> Array:
        return np.exp(shifted(beliefs, self._unrelated, self._shift))

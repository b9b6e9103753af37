"""How sure the screen must be before it dismisses a pair."""

from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array

_RELATED_PER_ERROR = 10  # however much the model errs, few of the related pairs may be lost
_RELATION_LEEWAY = 5  # one relation may lose this many times its share


def unknown_terms(known: Array) -> Array:
    """A pair's group: each has a threshold of its own."""
    return np.add(*~known.T, dtype=np.int8)


class Trial(NamedTuple):
    """The screen on labelled pairs that it did not learn from."""

    scores: Array  # its log probability of unrelated, for the related pairs that the prior gets right
    groups: Array
    relations: Array
    errors: Array  # the prior's, in each group

    def thresholds(self, tolerance: float) -> Array:
        """Per group, the score above which dismissals add at most `tolerance` to the prior's errors."""
        thresholds = np.full(len(self.errors), np.inf)
        for group, errors in enumerate(self.errors):
            scores, relations = self.scores[self.groups == group], self.relations[self.groups == group]
            allowed = tolerance * len(scores) / _RELATED_PER_ERROR
            if allowed >= 1:  # fewer pairs cannot show that the loss is so small
                share = min(allowed, tolerance * errors) / len(scores)
                thresholds[group] = max(
                    _highest(scores, share),
                    *(
                        _highest(scores[relations == m], _RELATION_LEEWAY * share)
                        for m in np.unique(relations)
                    ),
                )
        return thresholds


def _highest(scores: Array, share: float) -> float:
    """The score that a new one exceeds with a chance of at most `share`, or else the highest."""
    rank = int(np.clip(share * (len(scores) + 1), 1, len(scores)))
    return float(np.partition(scores, -rank)[-rank])

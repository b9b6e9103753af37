"""A model's screen at work on a block. It reads only terms that training saw on the same side of a pair."""

import numpy as np

from spherere.components.screen import ScreenWeights
from spherere.features.pairs import SAME_SIDE, PairFeatures, familiarity
from spherere.method.arrays import Array
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities
from spherere.method.screen import unknown_terms
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Pairs

_BATCH = 4096


class Screen:
    def __init__(
        self,
        weights: ScreenWeights,
        knowledge: Knowledge,
        groups: tuple[str, ...],
        unrelated: int,
        tolerance: float,
    ) -> None:
        self.knowledge, self.groups, self.unrelated = knowledge, groups, unrelated
        self.network, self.thresholds = as_weights(weights.network), weights.trial.thresholds(tolerance)

    def __call__(self, pairs: Pairs) -> tuple[Array, Array]:
        """The rows that look plainly unrelated, and their log probabilities."""
        known = familiarity(self.knowledge, pairs) == SAME_SIDE
        thresholds, features = (
            self.thresholds[unknown_terms(known)],
            PairFeatures(self.knowledge, pairs, self.groups),
        )
        rows = np.flatnonzero(np.isfinite(thresholds))
        opinions = np.empty((len(rows), self.knowledge.kinds // 2), np.float32)
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            dense = features.for_screen(batch, known.take(batch, axis=0), self.unrelated)
            opinions[start : start + _BATCH] = log_probabilities(self.network, Inputs(dense))
        plain = opinions[:, self.unrelated] > thresholds[rows]
        return rows[plain], opinions[plain]

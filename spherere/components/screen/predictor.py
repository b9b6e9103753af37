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

    def __call__(self, pairs: Pairs, enough: float) -> tuple[Array, Array]:
        """The plainly unrelated rows, and their log probabilities. `enough` caps the thresholds."""
        known = familiarity(self.knowledge, pairs) == SAME_SIDE
        thresholds = np.minimum(self.thresholds, enough)[unknown_terms(known)]
        features = PairFeatures(self.knowledge, pairs, self.groups)
        rows = np.flatnonzero(np.isfinite(thresholds))
        opinions = np.empty((len(rows), self.knowledge.kinds // 2), np.float32)
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            dense = features.for_screen(batch, known.take(batch, axis=0), self.unrelated)
            opinions[start : start + _BATCH] = log_probabilities(self.network, Inputs(dense))
        plain = opinions[:, self.unrelated] > thresholds[rows]
        return rows[plain], opinions[plain]

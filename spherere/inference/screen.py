"""A model's screen at work on a block."""

from collections.abc import Mapping

import numpy as np

from spherere.method.arrays import Array, with_prefix
from spherere.method.features import SAME_SIDE, Knowledge, Pairs, familiarity
from spherere.method.network import as_weights, log_probabilities
from spherere.method.screen import Trial, screen_inputs, unknown_terms

_BATCH = 4096


class Screen:
    def __init__(
        self, arrays: Mapping[str, Array], knowledge: Knowledge, unrelated: int, tolerance: float
    ) -> None:
        self.knowledge, self.unrelated = knowledge, unrelated
        self.weights = as_weights(with_prefix(arrays, "network."))
        self.thresholds = Trial(**with_prefix(arrays, "trial.")).thresholds(tolerance)

    def __call__(self, pairs: Pairs) -> tuple[Array, Array]:
        """The rows that look plainly unrelated, and their log probabilities."""
        known = familiarity(self.knowledge, pairs) == SAME_SIDE
        thresholds = self.thresholds[unknown_terms(known)]
        rows = np.flatnonzero(np.isfinite(thresholds))
        opinions = np.empty((len(rows), self.knowledge.kinds // 2), np.float32)
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            inputs = screen_inputs(
                self.knowledge, self.unrelated, pairs.take(batch), known.take(batch, axis=0)
            )
            opinions[start : start + _BATCH] = log_probabilities(self.weights, inputs)
        plain = opinions[:, self.unrelated] > thresholds[rows]
        return rows[plain], opinions[plain]

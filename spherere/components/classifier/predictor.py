"""What Algorithm 2's classifier reads, and the classifier at work."""

import numpy as np

from spherere.components.classifier import Classifier, ClassifierWeights
from spherere.features.pairs import SAME_SIDE
from spherere.method.arrays import Array
from spherere.method.inputs import Ends, Inputs
from spherere.method.network import as_weights, log_probabilities

_LOG_FLOOR = -12


def classifier_features(
    settings: Classifier, log_prior: Array, vectors: Array, known: Array
) -> tuple[Array, Array | None]:
    """The dense inputs, and the logits that the network's are added to.

    `known` is the pairs' `familiarity`, on which the prior's worth depends.
    """
    log_prior = np.maximum(log_prior, _LOG_FLOOR)
    columns = [settings.vector_scale * vectors if settings.vector_scale else vectors[:, :0]]
    if settings.on_prior:
        columns += [log_prior, np.exp(log_prior), known == SAME_SIDE]
    return np.concatenate(columns, axis=1, dtype=np.float32), log_prior if settings.on_prior else None


class ClassifierPredictor:
    def __init__(self, weights: ClassifierWeights, settings: Classifier, device: str) -> None:
        self.network, self.settings = as_weights(weights.network, device), settings

    def __call__(self, ends: Ends, log_prior: Array, vectors: Array, known: Array) -> Array:
        """Log probabilities, before calibration."""
        dense, offset = classifier_features(self.settings, log_prior, vectors, known)
        return log_probabilities(self.network, Inputs(dense, ends), offset)

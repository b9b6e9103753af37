"""What Algorithm 2's classifier reads, beside the projection features."""

import numpy as np

from spherere.config import Classifier
from spherere.method.arrays import Array
from spherere.method.features import SAME_SIDE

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

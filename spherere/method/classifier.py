"""What Algorithm 2's classifier reads, beside the projection features."""

import numpy as np

from spherere.config import Classifier
from spherere.method.arrays import Array

_LOG_FLOOR = -12


def classifier_features(
    settings: Classifier, log_prior: Array, vectors: Array, seen: Array
) -> tuple[Array, Array | None]:
    """The dense inputs, and the logits that the network's are added to.

    `seen` is (n, 2): whether training saw the subject and the object, on which the prior's worth depends.
    """
    log_prior = np.maximum(log_prior, _LOG_FLOOR)
    columns = [vectors if settings.vectors else vectors[:, :0]]
    if settings.on_prior:
        columns += [log_prior, np.exp(log_prior), seen]
    return np.concatenate(
        columns, axis=1, dtype=np.float32
    ), log_prior if settings.on_prior else None

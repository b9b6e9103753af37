"""t-SNE for the report's map."""

import numpy as np
from sklearn.manifold import TSNE

from spherere.method.arrays import Array, keyed_rng

_PERPLEXITY = 15


def layout(vectors: Array) -> Array:
    """(n, 2) places between 0 and 1. Every job waits for this, so it takes t-SNE's fewest steps."""
    # Equal vectors would leave the start, their principal components, without a scale.
    spread = vectors + keyed_rng(0, "layout").normal(scale=1e-6, size=vectors.shape).astype(np.float32)
    perplexity = min(_PERPLEXITY, len(vectors) - 1)
    places = TSNE(
        perplexity=perplexity, early_exaggeration=2, max_iter=250, angle=0.8, random_state=0
    ).fit_transform(spread)
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)

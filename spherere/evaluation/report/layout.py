"""t-SNE for the report's map.

For a few hundred points the exact gradient takes a tenth of scikit-learn's time, import included.
"""

import numpy as np
from numba import njit

from spherere.method.arrays import Array, keyed_rng

_PERPLEXITY = 30
_STEPS, _EARLY_STEPS = 300, 100


def layout(vectors: Array) -> Array:
    """(n, 2) places between 0 and 1 for vectors of unit length."""
    affinities = _affinities(vectors)
    places = keyed_rng(0, "layout").normal(scale=1e-4, size=(2, len(vectors))).astype(np.float32)
    velocity = np.zeros_like(places)
    for step in range(_STEPS):
        exaggeration, momentum = (12, 0.5) if step < _EARLY_STEPS else (1, 0.8)
        velocity *= momentum
        velocity -= len(vectors) / 4 / exaggeration * _gradient(places, affinities, exaggeration)
        places += velocity
    return (places.T - places.min(axis=1)) / np.maximum(np.ptp(places, axis=1), 1e-9)


def _affinities(vectors: Array) -> Array:
    """Each row's Gaussian is narrowed, by bisection, until it covers `_PERPLEXITY` others."""
    distances = 1 - vectors @ vectors.T
    np.fill_diagonal(distances, 3)
    distances -= distances.min(axis=1, keepdims=True)
    wanted = np.log(max(min(_PERPLEXITY, (len(vectors) - 1) / 3), 1))
    log_sharpness = np.full((len(vectors), 1), 7, np.float32)
    for halving in range(10):
        exponents = np.minimum(distances * np.exp(log_sharpness), 40)
        shares = np.exp(-exponents)
        total = shares.sum(axis=1, keepdims=True)
        shares /= total
        entropy = np.log(total) + (shares * exponents).sum(axis=1, keepdims=True)
        log_sharpness += np.sign(entropy - wanted) * 4 / 2**halving
    return (shares + shares.T) / (2 * len(vectors))


@njit(cache=True, fastmath=True, error_model="numpy")
def _gradient(places: Array, affinities: Array, exaggeration: int) -> Array:
    pull, push, total = np.empty_like(places), np.empty_like(places), np.float32(0)
    for i in range(len(affinities)):
        pull_x = pull_y = push_x = push_y = np.float32(0)
        for j in range(len(affinities)):
            x, y = places[0, i] - places[0, j], places[1, i] - places[1, j]
            near = np.float32(1) / (np.float32(1) + x * x + y * y)
            total += near
            pull_x += affinities[i, j] * near * x
            pull_y += affinities[i, j] * near * y
            push_x += near * near * x
            push_y += near * near * y
        pull[0, i], pull[1, i], push[0, i], push[1, i] = pull_x, pull_y, push_x, push_y
    return 4 * (exaggeration * pull - push / max(total - len(affinities), 1e-9))

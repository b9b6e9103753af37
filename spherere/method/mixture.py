"""A collection as a mixture of kinds of pair, whose shares are found from a sample of it."""

import numpy as np

from spherere.method.arrays import Array, log_softmax

_USUAL_PAIRS = 10  # a smaller sample is taken to be mostly of the usual shares
_ROUNDS, _SETTLED = 500, 1e-5


def estimate_shares(ratios: Array, usual: Array, is_unrelated: Array, unrelated: float | None) -> Array:
    """Saerens, Latinne and Decaestecker (2002). `ratios` are (n, kinds) log likelihoods.

    `unrelated` fixes the sum of the shares that `is_unrelated` marks.
    """
    likelihoods = np.exp(log_softmax(ratios.astype(np.float64)))
    shares = usual.astype(np.float64)
    for _ in range(_ROUNDS):
        before, counts = shares, shares * (1 / (likelihoods @ shares) @ likelihoods) + _USUAL_PAIRS * usual
        shares = counts / counts.sum()
        if unrelated is not None:
            own = shares[is_unrelated].sum()
            shares *= np.where(is_unrelated, unrelated / own, (1 - unrelated) / (1 - own))
        if np.abs(shares - before).max() < _SETTLED:
            break
    return shares


def with_beliefs(ratios: Array, beliefs: Array, trained: Array) -> Array:
    """The relations' log likelihoods, as the mean of the network's own and of what `beliefs` imply.

    Those tell the relations apart better, and know nothing of other kinds. `trained` are training's shares.
    The first columns and the last are the relations'.
    """
    own = ratios[:, : len(trained)]
    of_any = (own + np.log(trained) - log_softmax(own + np.log(trained)))[:, :1]
    mended, change = ratios.copy(), (beliefs - np.log(trained) + of_any - own) / 2
    mended[:, : len(trained)] += change
    mended[:, -len(trained) :] += change
    return mended

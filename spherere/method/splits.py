"""Splits of labelled pairs into training, validation and test parts. Both go by hashes alone."""

from collections.abc import Sequence

import numpy as np

from spherere.method.arrays import Array, scramble, unordered_keys

PARTS = ("train", "val", "test")
SHARES = (0.7, 0.05, 0.25)  # as in Shwartz and Dagan's splits


def _parts(keys: Array, shares: Array, seed: int) -> Array:
    return np.searchsorted(np.cumsum(shares / shares.sum())[:-1], scramble(keys, 1000 + seed) / 2.0**64)


def random_split(
    subject_keys: Array, object_keys: Array, seed: int, shares: Sequence[float] = SHARES
) -> Array:
    """Each pair's part. A pair's repeats and its reverse stay with it."""
    return _parts(unordered_keys(subject_keys, object_keys), np.array(shares), seed)


def lexical_split(
    subject_keys: Array, object_keys: Array, seed: int, shares: Sequence[float] = SHARES
) -> Array:
    """Each pair's part, with no term in two parts; -1 for a pair that would join two."""
    subjects, objects = (_parts(keys, np.sqrt(shares), seed) for keys in (subject_keys, object_keys))
    return np.where(subjects == objects, subjects, -1)

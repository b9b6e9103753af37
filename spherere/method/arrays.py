"""Array types and the few helpers that every kernel shares."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """Scale each row to length one, as float32. A zero row stays zero."""
    vectors = vectors.astype(np.float32, copy=False)
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    scaled: Array = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled


def log_softmax(scores: Array) -> Array:
    """Normalise (n, |R|) scores. Libraries are slow along a short last axis, so it is turned first."""
    turned = np.array(scores.T, order="C")
    turned -= turned.max(axis=0)
    turned -= np.log(np.exp(turned).sum(axis=0))
    return turned.T


def keyed_rng(seed: int, stage: str, *indices: int) -> np.random.Generator:
    """Randomness keyed on (seed, stage, block, step), so that a retry repeats exactly."""
    return np.random.default_rng([seed, zlib.crc32(stage.encode()), *indices])


def scramble(keys: Array, salt: int) -> Array:
    """Mix uint64 keys with a salt into uniform ones (the SplitMix64 finaliser)."""
    mixed = keys + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = mixed ^ (mixed >> np.uint64(31))
    return scrambled


def pair_keys(subject_keys: Array, object_keys: Array) -> Array:
    """One uint64 per ordered pair, from the keys of its terms."""
    return scramble(scramble(subject_keys, 0) ^ object_keys, 1)


def unordered_keys(subject_keys: Array, object_keys: Array) -> Array:
    """The same for a pair and its reverse."""
    return pair_keys(np.minimum(subject_keys, object_keys), np.maximum(subject_keys, object_keys))


def grouping(numbers: Array) -> Array:
    """The stable order of numbers below 2³¹. NumPy sorts values many times faster than it finds an order."""
    return np.sort(numbers.astype(np.int64) << 32 | np.arange(len(numbers))) & 0xFFFFFFFF


def rank_in_group(groups: Array, priority: Array) -> Array:
    """Each item's place within its group, from 0, lowest priority first."""
    order = np.lexsort((priority, groups))
    ordered = groups[order]
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return ranks


def one_hot(relations: Array, count: int) -> Array:
    """(n,) relation numbers as (n, count) probabilities."""
    return np.eye(count, dtype=np.float32)[relations]


def with_prefix(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """The arrays whose names start with `prefix`, named without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def key_ranges(keys: Array, count: int) -> Iterator[tuple[int, Array]]:
    """The rows of sorted uint64 keys in each of `count` equal ranges that holds any."""
    starts = np.searchsorted(keys, np.arange(count, dtype=np.uint64) * np.uint64((2**64 - 1) // count))
    ranges = enumerate(np.split(np.arange(len(keys)), starts[1:]))
    return ((number, rows) for number, rows in ranges if len(rows))

"""Monte-Carlo walks over pairs (Eq. 3), drawn exactly but without computing the weights.

Table 1's weight is a sum over relations of pᵢₘ pⱼₘ times (1 + cosₘ)/2. A sampler proposes a
(candidate, relation) in proportion to the first factor and accepts it with the second as its
probability, which costs one dot product a trial.
"""

import numpy as np
from numba import njit

from spherere.method.arrays import Array
from spherere.method.weights import PairSet

MAX_TRIALS = 64
MAX_MINIBATCHES = 64


def candidate_boost(pairs: PairSet, gamma: float) -> Array:
    """γ for an unlabelled candidate and 1 for a labelled one (section 3.3)."""
    return np.where(pairs.labelled, 1, gamma).astype(np.float32)


def minibatch_walks(
    pairs: PairSet, boost: Array, starts: Array, length: int, size: int, rng: np.random.Generator
) -> Array:
    """Walks as published: each step picks by Eq. (3) from a fresh uniform minibatch of `size`."""
    boosted = pairs.probabilities * boost[:, None]
    return _minibatch_walks(*pairs, boosted, starts, length, size, _generator_state(rng))


def stratified_walks(
    pairs: PairSet, boost: Array, starts: Array, length: int, rng: np.random.Generator
) -> Array:
    """Walks with each relation's weight divided by its mass, so that small ones are not drained."""
    cumulative = np.cumsum((pairs.probabilities * boost[:, None]).T, axis=1, dtype=np.float64)
    cumulative = np.ascontiguousarray(cumulative / np.maximum(cumulative[:, -1:], 1e-300))
    # Where each equal slice of a relation's mass begins, so that a draw needs no binary search.
    cuts = np.arange(len(boost)) / len(boost)
    guides = np.array([np.searchsorted(row, cuts, side="right") for row in cumulative], np.int32)
    return _stratified_walks(*pairs, cumulative, guides, starts, length, _generator_state(rng))


def _generator_state(rng: np.random.Generator) -> np.uint64:
    return rng.integers(2**63, dtype=np.uint64)


@njit(cache=True)
def _uniform(state: np.uint64) -> tuple[float, np.uint64]:
    """SplitMix64, and its next state: a call into NumPy's generator would cost more than the step."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) / 2.0**53, state


@njit(cache=True, fastmath=True)
def _accepts(directions: Array, relation: int, first: int, second: int, chance: float) -> bool:
    cosine = np.float32(0)
    for axis in range(directions.shape[2]):
        cosine += directions[relation, first, axis] * directions[relation, second, axis]
    return bool(2 * chance < 1 + cosine)


@njit(cache=True, fastmath=True)
def _minibatch_walks(
    directions: Array,
    subjects: Array,
    probabilities: Array,
    labelled: Array,
    boosted: Array,
    starts: Array,
    length: int,
    size: int,
    state: np.uint64,
) -> Array:
    count, relations = boosted.shape
    walks = np.empty((len(starts), length), np.int32)
    candidates, cumulative = np.empty(size, np.int64), np.empty(size, np.float32)
    for walk in range(len(starts)):
        here = walks[walk, 0] = starts[walk]
        for step in range(1, length):
            moved = False
            for _ in range(MAX_MINIBATCHES):
                for slot in range(size):
                    point, state = _uniform(state)
                    candidates[slot], cumulative[slot] = int(point * count), 0
                for relation in range(relations):
                    likelihood = probabilities[here, relation]
                    if likelihood > 0:  # a labelled pair has one relation
                        for slot in range(size):
                            cumulative[slot] += likelihood * boosted[candidates[slot], relation]
                total = np.float32(0)
                for slot in range(size):
                    total += cumulative[slot]
                    cumulative[slot] = total
                # A retry keeps its minibatch: drawing another would change Eq. (3)'s denominator.
                for _ in range(MAX_TRIALS if total > 0 else 0):
                    point, state = _uniform(state)
                    point, slot = point * float(total), 0
                    for earlier in range(size - 1):
                        slot += cumulative[earlier] <= point
                    there, chosen = candidates[slot], 0
                    point -= cumulative[slot - 1] if slot else 0
                    for relation in range(relations - 1):
                        point -= probabilities[here, relation] * boosted[there, relation]
                        chosen += point >= 0
                    chance, state = _uniform(state)
                    if (labelled[here] and labelled[there]) or _accepts(
                        directions, chosen, subjects[here], subjects[there], chance
                    ):
                        here, moved = there, True
                        break
                if moved:
                    break
            walks[walk, step] = here
    return walks


@njit(cache=True, fastmath=True)
def _stratified_walks(
    directions: Array,
    subjects: Array,
    probabilities: Array,
    labelled: Array,
    cumulative: Array,
    guides: Array,
    starts: Array,
    length: int,
    state: np.uint64,
) -> Array:
    relations, count = cumulative.shape
    walks = np.empty((len(starts), length), np.int32)
    for walk in range(len(starts)):
        here = walks[walk, 0] = starts[walk]
        for step in range(1, length):
            for _ in range(MAX_TRIALS):
                (point, state), chosen = _uniform(state), 0
                for relation in range(relations - 1):
                    point -= probabilities[here, relation]
                    chosen += point >= 0
                point, state = _uniform(state)
                there = guides[chosen, int(point * count)]
                while there < count and cumulative[chosen, there] <= point:
                    there += 1
                chance, state = _uniform(state)
                if there < count and (
                    (labelled[here] and labelled[there])
                    or _accepts(directions, chosen, subjects[here], subjects[there], chance)
                ):
                    here = there
                    break
            walks[walk, step] = here
    return walks

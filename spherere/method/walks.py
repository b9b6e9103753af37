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
    return _minibatch_walks(pairs, boosted, starts, length, size, _generator_state(rng))


def stratified_walks(
    pairs: PairSet, boost: Array, starts: Array, length: int, rng: np.random.Generator
) -> Array:
    """Walks with each relation's weight divided by its mass, so that small ones are not drained."""
    boosted = np.ascontiguousarray((pairs.probabilities * boost[:, None]).T)
    cumulative = np.cumsum(boosted, axis=1, dtype=np.float64)
    return _stratified_walks(pairs, cumulative, starts, length, _generator_state(rng))


def _generator_state(rng: np.random.Generator) -> Array:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@njit(cache=True, inline="always")
def _uniform(state: Array) -> float:
    """SplitMix64, inlined: a call into NumPy's generator would cost more than the step."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) / 2.0**53


@njit(cache=True, fastmath=True, inline="always")
def _accepts(pairs: PairSet, here: int, there: int, relation: int, chance: float) -> bool:
    if pairs.labelled[here] and pairs.labelled[there]:
        return True
    first, second = pairs.subjects[here], pairs.subjects[there]
    cosine = np.float32(0)
    for axis in range(pairs.directions.shape[2]):
        cosine += pairs.directions[relation, first, axis] * pairs.directions[relation, second, axis]
    return bool(2 * chance < 1 + cosine)


@njit(cache=True, fastmath=True)
def _minibatch_walks(
    pairs: PairSet, boosted: Array, starts: Array, length: int, size: int, state: Array
) -> Array:
    count, relations = boosted.shape
    walks = np.empty((len(starts), length), np.int32)
    candidates, cumulative = np.empty(size, np.int64), np.empty(size, np.float32)
    for walk, here in enumerate(starts):
        walks[walk, 0] = here
        for step in range(1, length):
            moved = False
            for _ in range(MAX_MINIBATCHES):
                total = np.float32(0)
                for slot in range(size):
                    candidate = candidates[slot] = int(_uniform(state) * count)
                    mass = np.float32(0)
                    for relation in range(relations):
                        mass += pairs.probabilities[here, relation] * boosted[candidate, relation]
                    total += mass
                    cumulative[slot] = total
                # A retry keeps its minibatch: drawing another would change Eq. (3)'s denominator.
                for _ in range(MAX_TRIALS if total > 0 else 0):
                    point, slot = _uniform(state) * total, 0
                    for earlier in range(size - 1):
                        slot += cumulative[earlier] <= point
                    there, chosen = candidates[slot], 0
                    point -= cumulative[slot - 1] if slot else 0
                    for relation in range(relations - 1):
                        point -= pairs.probabilities[here, relation] * boosted[there, relation]
                        chosen += point >= 0
                    if _accepts(pairs, here, there, chosen, _uniform(state)):
                        here, moved = there, True
                        break
                if moved:
                    break
            walks[walk, step] = here
    return walks


@njit(cache=True, fastmath=True)
def _stratified_walks(pairs: PairSet, cumulative: Array, starts: Array, length: int, state: Array) -> Array:
    relations, count = cumulative.shape
    walks = np.empty((len(starts), length), np.int32)
    for walk, here in enumerate(starts):
        walks[walk, 0] = here
        for step in range(1, length):
            for _ in range(MAX_TRIALS):
                point, chosen = _uniform(state), 0
                for relation in range(relations - 1):
                    point -= pairs.probabilities[here, relation]
                    chosen += point >= 0
                point = _uniform(state) * cumulative[chosen, count - 1]
                there = np.searchsorted(cumulative[chosen], point, side="right")
                if there < count and _accepts(pairs, here, there, chosen, _uniform(state)):
                    here = there
                    break
            walks[walk, step] = here
    return walks

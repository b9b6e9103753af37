"""The two ways to give pairs their SphereRE vectors in the anchors' frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.config import SkipGram, Walks
from spherere.method.anchors import Anchors, FoldIn
from spherere.method.arrays import Array, keyed_rng, one_hot, unit
from spherere.method.walks import candidate_boost, minibatch_walks, stratified_walks
from spherere.method.weights import PairSet, pair_set
from spherere.storage.location import Location
from spherere.training.session import TrainingSession
from spherere.training.skipgram import train_skipgram

_ANCHOR_SHARE = 0.5  # of the candidates' mass in a block, however many pairs it has


def draw_walks(
    pairs: PairSet, boost: Array, starts: Array, settings: Walks, rng: np.random.Generator
) -> Array:
    if settings.sampler == "minibatch":
        return minibatch_walks(pairs, boost, starts, settings.length, settings.minibatch, rng)
    return stratified_walks(pairs, boost, starts, settings.length, rng)


def walk_starts(pairs: int, settings: Walks, rng: np.random.Generator) -> Array:
    return np.arange(pairs) if settings.count is None else rng.integers(pairs, size=settings.count)


@dataclass(frozen=True)
class Frame:
    projections_file: Location
    anchors_file: Location

    @cached_property
    def projections(self) -> Array:
        return self.projections_file.read_arrays()["projections"]

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(**self.anchors_file.read_arrays())

    @cached_property
    def fold_in(self) -> FoldIn:
        return FoldIn(self.anchors, self.projections)

    def walk(
        self,
        subject_vectors: Array,
        probabilities: Array,
        walks: Walks,
        skipgram: SkipGram,
        seed: int,
        device: str = "cpu",
    ) -> Array:
        """Algorithm 1 on one block of pairs and the anchors, whose vectors stay frozen."""
        anchors, count = self.anchors, len(probabilities)
        if not count:
            return anchors.vectors[:0]
        first = len(anchors.keys)
        vectors = np.concatenate([anchors.subject_vectors, subject_vectors])
        # Equal subjects share their directions, which are most of a block's memory.
        _, distinct, subjects = np.unique(
            vectors.view(f"V{vectors.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        all_probabilities = np.concatenate([one_hot(anchors.relations, len(self.projections)), probabilities])
        pairs = pair_set(
            self.projections, vectors, distinct[subjects], all_probabilities, np.arange(first + count) < first
        )
        boost = candidate_boost(pairs, walks.gamma)
        boost[:first] = max(1, _ANCHOR_SHARE / (1 - _ANCHOR_SHARE) * walks.gamma * count / first)
        rng = keyed_rng(seed, "block walks")
        steps = draw_walks(pairs, boost, first + walk_starts(count, walks, rng), walks, rng)
        visits = np.bincount(steps.ravel(), minlength=first + count)
        frozen = anchors.vectors, anchors.contexts
        learnt = train_skipgram(steps, visits, skipgram, seed, TrainingSession(device=device), frozen)
        return unit(learnt.vectors[first:])

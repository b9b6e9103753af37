"""The two ways to give pairs their SphereRE vectors in the anchors' frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spherere.components.prior import Projections
from spherere.components.sphere import AnchorSet, SphereSettings, Walks
from spherere.components.sphere.skipgram import train_skipgram
from spherere.method.anchors import Anchors, FoldIn
from spherere.method.arrays import Array, keyed_rng, one_hot, unit
from spherere.method.walks import candidate_boost, minibatch_walks, stratified_walks
from spherere.method.weights import PairSet, pair_set
from spherere.storage.artifact import Stored
from spherere.training.session import TrainingSession

_ANCHOR_SHARE = 0.5  # of the candidates' mass in a block, however many pairs it has


class Placed(NamedTuple):
    """A block's priors and vectors, where walks have made them beforehand."""

    log_prior: Array
    vectors: Array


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
    """The anchors, which hold every pair's vector in one frame."""

    stored_projections: Stored[Projections]
    stored_anchors: Stored[AnchorSet]

    @cached_property
    def projections(self) -> Array:
        return self.stored_projections.load().projections

    @cached_property
    def anchors(self) -> Anchors:
        return self.stored_anchors.load().anchors

    @cached_property
    def fold_in(self) -> FoldIn:
        return FoldIn(self.anchors, self.projections)

    def walk(
        self,
        subject_vectors: Array,
        probabilities: Array,
        settings: SphereSettings,
        seed: int,
        device: str = "cpu",
    ) -> Array:
        """Algorithm 1 on one block of pairs and the anchors, whose vectors stay frozen."""
        anchors, walks, count = self.anchors, settings.walks, len(probabilities)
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
        learnt = train_skipgram(
            steps, visits, settings.block_skipgram, seed, TrainingSession(device=device), frozen
        )
        return unit(learnt.vectors[first:])

"""The bounded sample of labelled and unlabelled pairs on which Algorithm 1 runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.prior import HeldOutPriors
from spherere.components.prior.predictor import PriorModel, PriorPredictor
from spherere.method.arrays import Array, one_hot, rank_in_group, scramble
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.terms.collection import Share
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import VALIDATION

_OVERSAMPLING = 3  # candidates per place in the sample, among which to find the small relations


@dataclass(frozen=True)
class Candidates(Artifact):
    keys: Array
    subject_keys: Array
    subject_vectors: Array
    probabilities: Array

    def take(self, rows: Array) -> Candidates:
        return Candidates.of({name: column[rows] for name, column in self.arrays().items()})


@dataclass(frozen=True)
class Sample(Artifact):
    """The labelled pairs come first."""

    keys: Array
    subjects: Array  # rows of `subject_vectors`
    subject_vectors: Array
    probabilities: Array
    labelled: Array
    labelled_rows: Array  # where those are among all the labelled pairs


@dataclass(frozen=True)
class SampleFile:
    sample: Stored[Sample]
    labelled: int
    unlabelled: int


@stage("Sampling the pairs")
def sample_candidates(
    task: Task, share: Share, prior: PriorModel, size: int, all_pairs: int, seed: int
) -> Stored[Candidates]:
    """A block's share of the unlabelled candidates, chosen by a hash of the pair, with their priors."""
    _, block = share.open()
    keys, rows = np.unique(block.pair_keys, return_index=True)
    chosen = scramble(keys, seed) / 2.0**64 <= _OVERSAMPLING * size / 2 / all_pairs
    keys, rows = keys[chosen], rows[chosen]
    log_prior = PriorPredictor(prior, task.device, task.job.memory_mb).of_block(block, rows)
    return task.save(
        Candidates(keys, block.keys[block.subjects[rows]], block.subject_vectors(rows), np.exp(log_prior))
    )


@stage("Joining the sampled pairs")
def merge_candidates(task: Task, parts: Sequence[Stored[Candidates]]) -> Stored[Candidates]:
    return task.save(Candidates.joined([part.load() for part in parts]))


@stage("Balancing the sample")
def gather_sample(
    task: Task,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    candidates: Sequence[Stored[Candidates]],
    size: int,
    seed: int,
) -> SampleFile:
    """Half the sample is labelled where both kinds abound, and large relations are cut first."""
    labelled = training.load()
    rows, validation = labelled.training, np.flatnonzero(labelled.slices == VALIDATION)

    def of_labelled(rows: Array, probabilities: Array) -> Candidates:
        subjects, vectors = labelled.subjects[rows], training.lexicon.known.node_vectors
        return Candidates(labelled.pair_keys[rows], labelled.keys[subjects], vectors[subjects], probabilities)

    checks = of_labelled(validation, np.exp(priors.load().log_prior[validation]))
    others = Candidates.joined([*(part.load() for part in candidates), checks])
    others = others.take(np.unique(others.keys, return_index=True)[1])
    room = max(size // 2, size - len(rows))
    others = others.take(_stratified(others.probabilities.argmax(axis=1), others.keys, room, seed))
    room = max(size - len(others.keys), training.classes)
    rows = rows[_stratified(labelled.relations[rows], labelled.pair_keys[rows], room, seed)]
    pairs = Candidates.joined(
        [of_labelled(rows, one_hot(labelled.relations[rows], training.classes)), others]
    )
    _, first, subjects = np.unique(pairs.subject_keys, return_index=True, return_inverse=True)
    is_labelled = np.arange(len(subjects)) < len(rows)
    sample = Sample(
        pairs.keys, subjects, pairs.subject_vectors[first], pairs.probabilities, is_labelled, rows
    )
    return SampleFile(task.save(sample), len(rows), len(others.keys))


def _stratified(relations: Array, keys: Array, size: int, seed: int) -> Array:
    """Up to `size` rows in their order, taking a pair of each relation in turn."""
    return np.sort(np.argsort(rank_in_group(relations, scramble(keys, seed + 1)), kind="stable")[:size])

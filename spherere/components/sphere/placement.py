"""SphereRE vectors for the labelled pairs, and for a collection when walks are the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.prior import HeldOutPriors
from spherere.components.prior.predictor import PriorModel, PriorPredictor
from spherere.components.sphere import JointVectors, SphereSettings
from spherere.components.sphere.predictor import Frame, Placed
from spherere.method.arrays import Array, keyed_rng, one_hot, scramble, unit
from spherere.method.network import to_float32
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.storage.terms import find
from spherere.terms.collection import Collection, Share
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import VALIDATION

_GROUP_BLOCKS = 16  # blocks whose pairs are shuffled among each other, which bounds a task's reads


@dataclass(frozen=True)
class BlockWalks:
    """Walks inside a block, for the pairs that have no jointly learnt vector to keep."""

    settings: SphereSettings
    joint: Stored[JointVectors] | None

    def vectors(
        self, task: Task, frame: Frame, keys: Array, subject_vectors: Array, probabilities: Array, kept: Array
    ) -> Array:
        """`kept` has a zero row for each pair whose vector is not known yet."""
        if self.joint:
            joint = self.joint.load()
            places = np.where(kept.any(axis=1), -1, find(joint.keys, keys))
            kept[places >= 0] = joint.vectors[places[places >= 0]]
        rows = np.flatnonzero(~kept.any(axis=1))
        seed = int(keyed_rng(self.settings.seed, "block", task.block).integers(2**31))
        kept[rows] = frame.walk(subject_vectors[rows], probabilities[rows], self.settings, seed, task.device)
        return unit(kept)

    def none_kept(self, pairs: int) -> Array:
        return np.zeros((pairs, self.settings.skipgram.dimension), np.float32)


@dataclass(frozen=True)
class PairVectors(Artifact):
    keys: Array
    vectors: Array


@dataclass(frozen=True)
class LabelledVectors:
    """The pairs are in order of their hash and are dealt to the shards in turn, so each is a sample."""

    shards: Shards

    def take(self, rows: Array) -> Array:
        turns, shards = np.divmod(rows, len(self.shards.files))
        starts = np.cumsum([0, *self.shards.sizes])
        return to_float32(self.shards.take(starts[shards] + turns, ["vectors"])["vectors"])


def place_training(
    runner: Runner,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    frame: Frame,
    by_walks: BlockWalks | None,
    block_pairs: int,
) -> LabelledVectors:
    count = sum(training.file.slice_sizes)
    blocks = range(-(-count // block_pairs))
    placed = runner.map(place_labelled, blocks, training, priors, frame, by_walks)
    sizes = tuple(len(range(first, count, len(blocks))) for first in blocks)
    return LabelledVectors(Shards(tuple(each.file for each in placed), sizes))


@stage("Placing the labelled pairs")
def place_labelled(
    task: Task,
    first: int,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    frame: Frame,
    by_walks: BlockWalks | None,
) -> Stored[PairVectors]:
    """The classifier's training vectors: made as a new pair's are, unless the joint ones are kept."""
    labelled, term_vectors = training.load(), training.lexicon.known.node_vectors
    rows = np.arange(first, len(labelled), task.blocks)
    probabilities, subjects, keys = (
        np.exp(priors.load().log_prior[rows]),
        labelled.subjects[rows],
        labelled.pair_keys[rows],
    )
    if by_walks is None:
        vectors = frame.fold_in(term_vectors, subjects, probabilities, keys)
    else:
        kept = by_walks.none_kept(len(rows))
        if by_walks.joint:
            joint, is_training = by_walks.joint.load(), labelled.slices[rows] != VALIDATION
            probabilities[is_training] = one_hot(labelled.relations[rows[is_training]], training.classes)
            places = find(joint.labelled_rows, rows)
            kept[places >= 0] = joint.labelled_vectors[places[places >= 0]]
        vectors = by_walks.vectors(task, frame, keys, term_vectors[subjects], probabilities, kept)
    return task.save(PairVectors(keys, vectors.astype(np.float16)))


@dataclass(frozen=True)
class BlockPriors(Artifact):
    keys: Array
    log_prior: Array
    subject_vectors: Array
    walk_block: Array  # in which each pair walks


@dataclass(frozen=True)
class Walked:
    """By block."""

    priors: Sequence[Stored[BlockPriors]]
    vectors: Sequence[Stored[PairVectors]]

    def placed(self, block: int) -> Placed:
        """Fetch an input block's vectors back from the blocks in which its pairs walked."""
        priors, order, vectors = self.priors[block].load(), [], []
        for source in np.unique(priors.walk_block):
            walked, rows = self.vectors[source].load(), np.flatnonzero(priors.walk_block == source)
            order.append(rows)
            vectors.append(walked.vectors[find(walked.keys, priors.keys[rows])])
        return Placed(priors.log_prior, np.concatenate(vectors)[np.argsort(np.concatenate(order))])


def walk_collection(
    runner: Runner, collection: Collection, prior: PriorModel, frame: Frame, by_walks: BlockWalks
) -> Walked:
    priors = collection.map(runner, compute_priors, prior)
    groups = [[priors[number] for number in _group(block, len(priors))] for block in range(len(priors))]
    return Walked(priors, runner.map(walk_blocks, groups, frame, by_walks))


def _group(block: int, blocks: int) -> range:
    """Blocks from all over the collection, so that a sorted input still gives uniform samples."""
    groups = -(-blocks // _GROUP_BLOCKS)
    return range(block % groups, blocks, groups)


@stage("Computing the pairs' priors")
def compute_priors(task: Task, share: Share, prior: PriorModel) -> Stored[BlockPriors]:
    _, block = share.open()
    log_prior = PriorPredictor(prior, task.device, task.job.memory_mb).of_block(block)
    group, keys = np.array(_group(task.block, task.blocks)), block.pair_keys
    walk_block = group[scramble(keys, 0) % np.uint64(len(group))]
    return task.save(BlockPriors(keys, log_prior, block.subject_vectors(np.arange(len(block))), walk_block))


@stage("Walking over the pairs")
def walk_blocks(
    task: Task, group: Sequence[Stored[BlockPriors]], frame: Frame, by_walks: BlockWalks
) -> Stored[PairVectors]:
    """Walks and skip-gram over the distinct pairs that hash to this block."""
    parts = []
    for priors in (stored.load() for stored in group):
        own = priors.walk_block == task.block
        parts.append((priors.keys[own], priors.subject_vectors[own], priors.log_prior[own]))
    all_keys, subject_vectors, log_prior = map(np.concatenate, zip(*parts, strict=True))
    keys, rows = np.unique(all_keys, return_index=True)
    probabilities, kept = np.exp(log_prior[rows]), by_walks.none_kept(len(keys))
    return task.save(
        PairVectors(keys, by_walks.vectors(task, frame, keys, subject_vectors[rows], probabilities, kept))
    )

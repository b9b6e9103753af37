"""Algorithm 1 on the sample, and the anchors that it leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.prior import Projections
from spherere.components.prior.fit import FittedPrior
from spherere.components.sphere import AnchorSet, JointVectors, SkipGram, SphereSettings, Walks
from spherere.components.sphere.predictor import Frame, draw_walks, walk_starts
from spherere.components.sphere.sample import (
    Sample,
    SampleFile,
    gather_sample,
    merge_candidates,
    sample_candidates,
)
from spherere.components.sphere.skipgram import train_skipgram
from spherere.method.anchors import Anchors, choose_anchors
from spherere.method.arrays import Array, keyed_rng
from spherere.method.walks import candidate_boost
from spherere.method.weights import PairSet, pair_set
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.terms.collection import Collection
from spherere.terms.fit import TrainingSet
from spherere.training.session import TrainingRecord

_WALK_BLOCKS = 2


@dataclass(frozen=True)
class WalkRows(Artifact):
    walks: Array
    visits: Array  # of each pair of the sample


@dataclass(frozen=True)
class Learnt:
    anchors: Stored[AnchorSet]
    joint: Stored[JointVectors]
    visited: float  # the share of the sample that any walk reached


@dataclass(frozen=True)
class FittedSphere:
    frame: Frame
    joint: Stored[JointVectors] | None  # if the sample's pairs keep their vectors
    sample: SampleFile
    visited: float
    records: Sequence[TrainingRecord]


def fit_sphere(
    runner: Runner,
    training: TrainingSet,
    prior: FittedPrior,
    collection: Collection,
    settings: SphereSettings,
    capacity: int,
    workers: int,
) -> FittedSphere:
    size, seed = min(settings.walks.sample, capacity), settings.seed
    candidates = collection.map(runner, sample_candidates, prior.model, size, collection.pairs, seed)
    sample = runner.one(
        gather_sample, training, prior.held_out, runner.merge(merge_candidates, candidates), size, seed
    )
    drawn = runner.map(
        sample_walks, range(_WALK_BLOCKS), sample.sample, prior.projections, settings.walks, seed
    )
    walks = Shards(tuple(rows.file for rows, _ in drawn), tuple(count for _, count in drawn))
    ranks = runner.train(
        learn_vectors, workers, walks, sample.sample, settings.skipgram, settings.placement.anchors, seed
    )
    (learnt,) = (learnt for learnt, _ in ranks if learnt)
    joint = learnt.joint if settings.placement.keep_joint else None
    frame = Frame(prior.projections, learnt.anchors)
    return FittedSphere(frame, joint, sample, learnt.visited, [record for _, record in ranks])


def weighted_pairs(sample: Sample, projections: Projections) -> PairSet:
    return pair_set(
        projections.projections,
        sample.subject_vectors,
        sample.subjects,
        sample.probabilities,
        sample.labelled,
    )


@stage("Walking over the sample")
def sample_walks(
    task: Task,
    number: int,
    sample: Stored[Sample],
    projections: Stored[Projections],
    settings: Walks,
    seed: int,
) -> tuple[Stored[WalkRows], int]:
    """One share of the walks. Table 1's weights are drawn from, never stored."""
    pairs = weighted_pairs(sample.load(), projections.load())
    starts = walk_starts(len(pairs.subjects), settings, keyed_rng(seed, "starts"))[number::_WALK_BLOCKS]
    boost, rng = candidate_boost(pairs, settings.gamma), keyed_rng(seed, "walks", number)
    walks = draw_walks(pairs, boost, starts, settings, rng)
    return task.save(WalkRows(walks, np.bincount(walks.ravel(), minlength=len(pairs.subjects)))), len(walks)


@stage("Learning the SphereRE vectors")
def learn_vectors(
    task: Task, walks: Shards, stored: Stored[Sample], settings: SkipGram, per_relation: int, seed: int
) -> tuple[Learnt | None, TrainingRecord]:
    """Each rank reads its own walks. The first writes the vectors, and the anchors among them."""
    collective, session = task.collective, task.training()
    own = np.arange(collective.rank, len(walks), collective.size)
    visits = np.sum([walks.shard(number)["visits"] for number in range(len(walks.files))], axis=0)
    learnt = train_skipgram(walks.take(own, ["walks"])["walks"], visits, settings, seed, session)
    record = session.record(learnt.losses, len(own), [learnt.vectors, learnt.contexts])
    if collective.rank:
        return None, record
    sample = stored.load()
    relations, count = sample.probabilities.argmax(axis=1), len(sample.labelled_rows)
    rows = choose_anchors(relations, sample.labelled, visits, per_relation)
    subjects = sample.subject_vectors[sample.subjects[rows]]
    anchors = Anchors(
        sample.keys[rows], relations[rows], subjects, learnt.vectors[rows], learnt.contexts[rows]
    )
    joint = JointVectors(
        sample.labelled_rows, learnt.vectors[:count], sample.keys[count:], learnt.vectors[count:]
    )
    return Learnt(task.save(AnchorSet(anchors)), task.save(joint), float(np.mean(visits > 0))), record

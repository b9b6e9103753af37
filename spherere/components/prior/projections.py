"""Eq. (1): a projection for each relation, from sums that tasks make side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.prior import Projection, Projections
from spherere.method.arrays import Array, unit
from spherere.method.projection import moments, solve_projection
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.terms.fit import TrainingSet

STRETCH_PAIRS = 50_000


@dataclass(frozen=True)
class Stretch:
    """Of one relation's training pairs."""

    relation: int
    start: int


@dataclass(frozen=True)
class Moments(Artifact):
    relation: Array
    sums: Array


def fit_projections(runner: Runner, training: TrainingSet, settings: Projection) -> Stored[Projections]:
    sizes = enumerate(training.file.relation_sizes)
    stretches = [
        Stretch(relation, start) for relation, size in sizes for start in range(0, size, STRETCH_PAIRS)
    ]
    return runner.one(solve_projections, runner.map(sum_moments, stretches, training), settings.ridge)


@stage("Summing each relation's pairs")
def sum_moments(task: Task, stretch: Stretch, training: TrainingSet) -> Stored[Moments]:
    labelled, vectors = training.load(), training.lexicon.known.node_vectors
    rows = labelled.training
    rows = rows[labelled.relations[rows] == stretch.relation][stretch.start : stretch.start + STRETCH_PAIRS]
    x, y = unit(vectors[labelled.subjects[rows]]), unit(vectors[labelled.objects[rows]])
    return task.save(Moments(np.array(stretch.relation), moments(x, y)))


@stage("Fitting each relation's projection")
def solve_projections(task: Task, stretches: Sequence[Stored[Moments]], ridge: float) -> Stored[Projections]:
    sums: dict[int, Array] = {}
    for stretch in (stored.load() for stored in stretches):
        sums[int(stretch.relation)] = sums.get(int(stretch.relation), 0) + stretch.sums
    return task.save(
        Projections(np.stack([solve_projection(sums[relation], ridge) for relation in sorted(sums)]))
    )

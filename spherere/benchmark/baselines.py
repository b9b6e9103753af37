"""A baseline of `spherere benchmark`, on the job's own term vectors."""

from collections.abc import Sequence

import numpy as np

from spherere.evaluation.baselines import BASELINES, Problem
from spherere.method.arrays import unit
from spherere.method.scores import Scores, confusion_matrix, score_relations
from spherere.stages.task import Task, stage
from spherere.terms.collection import Share
from spherere.terms.fit import TrainingSet


@stage("Running a baseline")
def run_baseline(task: Task, name: str, training: TrainingSet, shares: Sequence[Share], seed: int) -> Scores:
    labelled, labels = training.load(), training.file.labels
    vectors, scored, gold = [training.lexicon.known.node_vectors], [], []
    for read, block in (share.open() for share in shares):
        scored.append(sum(map(len, vectors)) + np.stack([block.subjects, block.objects], axis=1))
        vectors.append(block.table.take(block.table_rows, ["vectors"])["vectors"])
        gold.append(labels.numbers(read.gold()))
    edges, truth = labelled.edges(labelled.training), np.concatenate(gold)
    problem = Problem(
        unit(np.concatenate(vectors)),
        edges[:, :2],
        edges[:, 2],
        np.concatenate(scored),
        labels.unrelated,
        seed,
    )
    predicted = BASELINES[name](problem)
    confusion = confusion_matrix(truth[truth >= 0], predicted[truth >= 0], training.classes)
    return score_relations(confusion, labels.relations, labels.unrelated)

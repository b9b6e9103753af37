"""A baseline of `spherere benchmark`, on the job's own term vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from spherere.evaluation.baselines import BASELINES, Problem
from spherere.method.arrays import Array, unit
from spherere.method.scores import Scores, confusion_matrix, score_relations
from spherere.stages.task import Task, stage
from spherere.terms.collection import Share
from spherere.terms.fit import TrainingSet


@stage("Running a baseline")
def run_baseline(task: Task, name: str, training: TrainingSet, shares: Sequence[Share], seed: int) -> Scores:
    problem, _, score = posed(training, shares, seed)
    return score(BASELINES[name](problem))


def posed(
    training: TrainingSet, shares: Sequence[Share], seed: int
) -> tuple[Problem, Array, Callable[[Array], Scores]]:
    """With the key of each vector's term, and what scores an answer."""
    labelled, labels = training.load(), training.file.labels
    vectors, scored, gold = [training.lexicon.known.node_vectors], [], []
    keys = [labelled.keys]
    for read, block in (share.open() for share in shares):
        scored.append(sum(map(len, vectors)) + np.stack([block.subjects, block.objects], axis=1))
        vectors.append(block.table.take(block.table_rows, ["vectors"])["vectors"])
        keys.append(block.keys)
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

    def score(predicted: Array) -> Scores:
        confusion = confusion_matrix(truth[truth >= 0], predicted[truth >= 0], training.classes)
        return score_relations(confusion, labels.relations, labels.unrelated)

    return problem, np.concatenate(keys), score

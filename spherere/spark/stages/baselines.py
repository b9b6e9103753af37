"""A baseline of `spherere benchmark`, on the job's own term vectors."""

import numpy as np
import pyarrow as pa

from spherere.evaluation.baselines import BASELINES, Problem
from spherere.evaluation.scores import confusion_matrix, score_relations
from spherere.method.arrays import unit
from spherere.spark.runner import Stats
from spherere.spark.stages.collection import Collection
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.model import ModelFiles


def run_baseline(
    task: Task, name: str, labelled: Labelled, collection: Collection, model: ModelFiles, seed: int
) -> Stats:
    numbers = range(len(collection.blocks))
    blocks = map(collection.block, numbers)
    test = np.concatenate(
        [block.table_rows[np.stack([block.subjects, block.objects], axis=1)] for block in blocks]
    )
    gold = model.labels.numbers(pa.chunked_array(map(collection.gold, numbers)))
    edges = labelled.edges(labelled.training)
    problem = Problem(
        unit(collection.table.column("vectors")), edges[:, :2], edges[:, 2], test, model.unrelated, seed
    )
    predicted = BASELINES[name](problem)
    return score_relations(
        confusion_matrix(gold[gold >= 0], predicted[gold >= 0], len(model.relations)),
        model.relations,
        model.unrelated,
    )

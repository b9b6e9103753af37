"""A model's answers for some pairs, and the columns in which users get them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spherere.method.arrays import Array


class Answerer(IntEnum):
    """Each is asked only where the one before is unsure."""

    SCREEN = 0
    CLASSIFIER = 1
    ENCODER = 2


class Answers(NamedTuple):
    relations: Array
    probabilities: Array
    undecided: Array
    missing_vector: Array
    unseen_terms: Array
    listed: Array  # the label is training's own
    in_training: Array  # whether or not the label was taken from there
    strange: Array  # a term is unlike all the labelled ones
    answered_by: Array
    vectors: Array
    prior: Array

    @property
    def confidence(self) -> Array:
        return np.take_along_axis(self.probabilities, self.relations[:, None], axis=1)[:, 0]


def answer_fields(relations: Sequence[str]) -> list[pa.Field]:
    return [
        pa.field("relation", pa.string()),
        pa.field("confidence", pa.float32()),
        *(pa.field(f"p_{relation}", pa.float32()) for relation in relations),
        pa.field("undecided", pa.bool_()),
        pa.field("missing_vector", pa.bool_()),
        pa.field("unseen_terms", pa.int8()),
        pa.field("listed", pa.bool_()),
    ]


def answer_table(answers: Answers, relations: Sequence[str]) -> pa.Table:
    columns = [
        pa.array(relations).take(answers.relations),
        answers.confidence,
        *np.ascontiguousarray(answers.probabilities.T),
        answers.undecided,
        answers.missing_vector,
        answers.unseen_terms,
        answers.listed,
    ]
    return pa.table(columns, schema=pa.schema(answer_fields(relations)))

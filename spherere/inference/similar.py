"""The pairs nearest to a pair.

Within a relation, the order of SphereRE vectors is noise. So the vector is joined with a little of
the terms' own: the relation decides first, and then (guitar, oboe) finds (guitar, flute).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spherere.components.prior import TrainingPairs
from spherere.inference.predictor import Predictor
from spherere.method.arrays import Array, one_hot, rank_in_group, unit
from spherere.terms.table import Block

_TERM_WEIGHT = 0.3**2


class SimilarPair(NamedTuple):
    subject: str
    object: str
    relation: str
    similarity: float
    labelled: bool


def training_block(predictor: Predictor) -> tuple[Block, Array]:
    """The model's training pairs and their relations."""
    known, keys = predictor.model.part(TrainingPairs).load(), predictor.lexicon.known.keys
    block = Block(
        predictor.known_terms, np.arange(len(keys)), known.texts, keys, known.subjects, known.objects
    )
    return block, known.relations


def similar_pairs(
    predictor: Predictor, query: Block, others: Iterable[Block], count: int, share_terms: bool
) -> list[SimilarPair]:
    known, labels = training_block(predictor)
    names, asked = predictor.model.relations, query.pairs(slice(1))
    ends = np.concatenate([asked.subjects, asked.objects])

    def vectors(block: Block, rows: Array, relations: Array) -> Array:
        # From the label alone: how sure the model is says nothing of how alike two pairs are.
        subjects = block.subject_vectors(rows)
        return predictor.frame.fold_in(
            subjects, np.arange(len(rows)), one_hot(relations, len(names)), np.zeros(len(rows), np.uint64)
        )

    def judged(block: Block) -> Array:
        """A vector shows only the relations that training had."""
        answers = predictor.answer(block, ())
        return np.where(answers.relations < len(names), answers.relations, answers.prior.argmax(axis=1))

    listed = labels[known.pair_keys == query.pair_keys[0]]
    own = vectors(query, np.arange(1), listed[:1] if len(listed) else judged(query))[0]
    found: dict[tuple[str, str], SimilarPair] = {}
    for block, relations in [
        (known, labels),
        *((block, judged(block)) for block in others),
    ]:
        cosines = (
            unit(block.table.take(block.table_rows, ["vectors"])["vectors"])
            @ unit(asked.terms.read("vectors")[ends]).T
        )
        likeness = (cosines[block.subjects, 0] + cosines[block.objects, 1]) / 2
        shared = np.isin(block.keys, asked.terms.read("keys")[ends])
        allowed = (block.pair_keys != query.pair_keys[0]) & (
            share_terms | ~(shared[block.subjects] | shared[block.objects])
        )
        rows = np.flatnonzero(allowed)
        rows = rows[rank_in_group(relations[rows], -likeness[rows]) < 5 * count]
        scores = (vectors(block, rows, relations[rows]) @ own + _TERM_WEIGHT * likeness[rows]) / (
            1 + _TERM_WEIGHT
        )
        for place in np.argsort(-scores, kind="stable")[: 5 * count]:
            row = rows[place]
            pair = block.texts[block.subjects[row]], block.texts[block.objects[row]]
            found.setdefault(
                pair, SimilarPair(*pair, names[relations[row]], float(scores[place]), block is known)
            )
    return sorted(found.values(), key=lambda pair: -pair.similarity)[:count]

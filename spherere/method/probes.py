"""What a masked language model says of two terms, from what it said of each alone.

The logit of a word at a mask is the product of the mask's state and the word's output embedding. So with
both kept for each term, a pair needs only dot products. They are taken less their means over the labelled
terms, since the bare logits mostly tell how common a word is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spherere.method.arrays import Array, unit
from spherere.method.neighbours import part_cosines
from spherere.method.space import quantised


class Answers(NamedTuple):
    """Zero for a term that the model cannot read."""

    states: Array  # (n, masks, width)
    words: Array  # (n, width): the mean output embedding of the term's own tokens
    biases: Array  # (n,): their mean output bias
    tokens: Array  # (n,): how many they are

    @property
    def vectors(self) -> Array:
        """(n, masks + 1, width), the word last."""
        return np.concatenate([self.states, self.words[:, None]], axis=1, dtype=np.float32)


class Probed(NamedTuple):
    directions: Array  # (n, masks + 1, width): `Answers.vectors`, centred, at unit length, as int8
    lengths: Array  # (n, masks + 1): of those
    usual: Array  # (n, masks): the term's logit at each mask of an average term
    split: Array  # (n, 1): whether it is a phrase or a rare word, whose tokens' mean logit says less


def fit_centre(answers: Answers) -> Array:
    return answers.vectors.sum(axis=0) / max(int(np.count_nonzero(answers.tokens)), 1)


def centred(answers: Answers, centre: Array) -> Probed:
    vectors = (answers.vectors - centre) * (answers.tokens > 0)[:, None, None]
    return Probed(
        quantised(unit(vectors)),
        np.linalg.norm(vectors, axis=2),
        vectors[:, -1] @ centre[:-1].T + answers.biases[:, None],
        answers.tokens[:, None] > 1,
    )


def pair_columns(probed: Probed, subjects: Array, objects: Array) -> Iterator[tuple[str, Array]]:
    """Named (n, columns) features that depend on both terms."""
    _, parts, width = probed.directions.shape
    every, masks, word = np.arange(parts), np.arange(parts - 1), np.full(parts - 1, parts - 1)

    def cosines(own: Array, own_parts: Array, other: Array, other_parts: Array) -> Array:
        rows = (own[:, None] * parts + own_parts).ravel(), (other[:, None] * parts + other_parts).ravel()
        found = part_cosines(probed.directions.reshape(-1, width), np.array([0, width]), *rows)
        return found.reshape(len(own), len(own_parts))

    for name, asked, answer in (("object", subjects, objects), ("subject", objects, subjects)):
        lift = cosines(asked, masks, answer, word) * probed.lengths[asked, :-1] * probed.lengths[answer, -1:]
        yield f"lift of the {name}", lift
        yield f"logit of the {name}", lift + probed.usual[answer]
    # Scaled up, since the networks damp a feature that varies by less than a tenth.
    yield "cosines", 5 * cosines(subjects, every, objects, every)

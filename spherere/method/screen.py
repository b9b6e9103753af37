"""The screen: a very small network that dismisses plainly unrelated pairs early.

It reads the spellings, and the cheapest evidence of the terms that training saw on the same side of a pair.
"""

from typing import NamedTuple

import numpy as np

from spherere.method import evidence
from spherere.method.arrays import Array
from spherere.method.features import Knowledge, Pairs, log_count
from spherere.method.inputs import Inputs
from spherere.method.neighbours import part_cosines
from spherere.method.space import SKETCH
from spherere.method.spelling import spelling_features

_RELATED_PER_ERROR = 10  # however much the model errs, few of the related pairs may be lost
_RELATION_LEEWAY = 5  # one relation may lose this many times its share


def screen_inputs(knowledge: Knowledge, unrelated: int, pairs: Pairs, known: Array) -> Inputs:
    """`known` is (n, 2): whether the subject's and the object's own edges may be read."""
    graph, kinds, terms = knowledge.graph, knowledge.kinds, pairs.terms
    ends = np.stack([pairs.subjects, pairs.objects])
    nodes = terms.nodes[ends]
    read, related = np.where(known.T, nodes, -1), np.arange(kinds) % (kinds // 2) != unrelated
    direct, reverse = np.hsplit(evidence.edges_between(graph, nodes[0], nodes[1], kinds), 2)
    columns = [
        part_cosines(terms.sketches, np.array([0, SKETCH]), *ends),
        spelling_features(*terms.code_points, *ends),
        reverse * (known[:, :1] & known[:, 1:]),
        log_count(evidence.path_counts(graph, read[0], read[1], np.full((kinds, kinds), -1, np.int32))),
    ]
    for side, own_edge in enumerate((slice(kinds // 2), slice(kinds // 2, None))):
        counts = evidence.edge_counts(graph, read[side], kinds)
        counts[:, own_edge] -= direct * known[:, side, None]
        other = nodes[1 - side], terms.sketches.take(ends[1 - side], axis=0)
        likeness = evidence.partner_likeness(graph, knowledge.node_sketches, read[side], *other, related)
        columns += [log_count(counts), likeness]
    return Inputs(terms.sketches, pairs.subjects, pairs.objects, np.hstack(columns))


def unknown_terms(known: Array) -> Array:
    """A pair's group: each has a threshold of its own."""
    return np.add(*~known.T, dtype=np.int8)


class Trial(NamedTuple):
    """The screen on labelled pairs that it did not learn from."""

    scores: Array  # its log probability of unrelated, for the related pairs that the prior gets right
    groups: Array
    relations: Array
    errors: Array  # the prior's, in each group

    def thresholds(self, tolerance: float) -> Array:
        """Per group, the score above which dismissals add at most `tolerance` to the prior's errors."""
        thresholds = np.full(len(self.errors), np.inf)
        for group, errors in enumerate(self.errors):
            scores, relations = self.scores[self.groups == group], self.relations[self.groups == group]
            allowed = tolerance * len(scores) / _RELATED_PER_ERROR
            if allowed >= 1:  # fewer pairs cannot show that the loss is so small
                share = min(allowed, tolerance * errors) / len(scores)
                thresholds[group] = max(
                    _highest(scores, share),
                    *(
                        _highest(scores[relations == m], _RELATION_LEEWAY * share)
                        for m in np.unique(relations)
                    ),
                )
        return thresholds


def _highest(scores: Array, share: float) -> float:
    """The score that a new one exceeds with a chance of at most `share`, or else the highest."""
    rank = int(np.clip(share * (len(scores) + 1), 1, len(scores)))
    return float(np.partition(scores, -rank)[-rank])

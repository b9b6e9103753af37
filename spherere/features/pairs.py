"""The groups' columns side by side, and how well training knows a pair's terms."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from spherere.features.group import MEETING, NEITHER, OBJECT, SUBJECT, Columns, group_named
from spherere.method import evidence
from spherere.method.arrays import Array
from spherere.terms.artifacts import TermGraph
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Pairs

# How well training knows a term: not at all, only on the other side of pairs, or on this side.
UNSEEN, OTHER_SIDE, SAME_SIDE = range(3)
_BATCH = 2048


def read_labelled_pairs(groups: Sequence[str]) -> bool:
    return any(TermGraph in group_named(name).READS for name in groups)


class PairFeatures:
    """The features of many pairs, a batch at a time."""

    def __init__(self, knowledge: Knowledge, pairs: Pairs, groups: Sequence[str]) -> None:
        self.pairs = pairs
        self.groups = {name: group_named(name)(knowledge, pairs.terms) for name in groups}

    def columns(self, rows: slice) -> Iterator[Columns]:
        _, subjects, objects = self.pairs.take(rows)
        for name, group in self.groups.items():
            yield from (
                each._replace(name=f"{name}.{each.name}") for each in group.columns(subjects, objects)
            )

    def batches(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(self.pairs.subjects), _BATCH):
            rows = slice(start, start + _BATCH)
            yield rows, _side_by_side(self.columns(rows), len(self.pairs.subjects[rows]))

    def needs(self) -> Array:
        """For each column, whose evidence it needs."""
        return np.array([each.needs for each in self.columns(slice(0)) for _ in each.values.T], np.uint8)

    def for_screen(self, rows: Array, known: Array, unrelated: int) -> Array:
        _, subjects, objects = self.pairs.take(rows)
        groups = (group.screen_columns(subjects, objects, known, unrelated) for group in self.groups.values())
        return _side_by_side((each for columns in groups for each in columns), len(rows))


def _side_by_side(columns: Iterable[Columns], rows: int) -> Array:
    return np.concatenate([np.zeros((rows, 0)), *(each.values for each in columns)], axis=1, dtype=np.float32)


def familiarity(knowledge: Knowledge, pairs: Pairs) -> Array:
    """(n, 2): UNSEEN, OTHER_SIDE or SAME_SIDE, for the subject and the object."""
    leaves, enters = evidence.edge_sides(knowledge.graph, pairs.terms.read("nodes"), knowledge.kinds)
    return pairs.seen().astype(np.int8) + np.stack([leaves[pairs.subjects], enters[pairs.objects]], axis=1)


def hidden_terms(count: int, share: float, rng: np.random.Generator) -> Array:
    """For each of `count` pairs, which term to treat as unseen: NEITHER, SUBJECT or OBJECT."""
    return np.array([SUBJECT, OBJECT, NEITHER], np.uint8)[np.digitize(rng.random(count), [share, 2 * share])]


def never_meet(features: Array, needs: Array) -> Array:
    """Marks the pairs that no sentence of the corpus holds."""
    return np.logical_not(features.compress(needs & MEETING, axis=1).any(axis=1))


def hide(features: Array, needs: Array, hidden: Array) -> Array:
    """The features that the pairs would have if training had never seen their hidden terms."""
    visible: Array = features * ((needs & hidden[:, None]) == 0)
    return visible

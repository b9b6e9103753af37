"""Says which concept each new term names: a known one, its own, or that of another new term."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spherere.method.arrays import Array, rank_in_group
from spherere.storage.artifact import Artifact
from spherere.vocabulary.discovery.catalogue import LABEL
from spherere.vocabulary.discovery.lists import Scored
from spherere.vocabulary.discovery.scene import Scene

_LEAST_MEAN = 0.3  # between the terms of two groups, so that no chain joins bus and stroller by "coach"
_LARGEST_GROUP = 30

Pairs = Mapping[tuple[int, int], float]  # the chance that two terms name one concept; the lower is first


@dataclass(frozen=True)
class Naming(Artifact):
    concepts: Array  # the entry that each entry names
    confidence: Array  # in that
    newness: Array  # the chance that it names no known concept
    # The suggestions that a term is a label of another entry.
    terms: Array
    others: Array
    chances: Array

    @classmethod
    def all_new(cls, size: int) -> Naming:
        sure, none = np.ones(size, np.float32), np.empty(0, np.int32)
        return cls(np.arange(size, dtype=np.int32), sure, sure, none, none, np.empty(0, np.float32))

    def other_labels(self, scene: Scene) -> Array:
        """For each entry, the share of other labels among the terms that are as well defined."""
        is_label = self.concepts != np.arange(len(self.concepts))
        kinds = scene.defined.astype(int)
        return (np.bincount(kinds, is_label, 2) / np.bincount(kinds, scene.listed, 2).clip(1))[kinds]


def name_concepts(scene: Scene, scored: Scored, chances: Array, newness: Array) -> Naming:
    """`newness` counts the known concepts that are no candidates too."""
    size, allowed = scene.catalogue.size, ~scene.catalogue.is_rejected(scored.terms, LABEL, scored.candidates)
    of_known, of_new = allowed & ~scored.is_new, allowed & scored.is_new
    terms, others, known = scored.terms[of_known], scored.candidates[of_known], chances[of_known]
    known = known / np.maximum(np.bincount(terms, known, size), 1)[terms]  # a term seldom names two
    rejected = ~allowed & ~scored.is_new
    newness = newness + np.bincount(scored.terms[rejected], chances[rejected], size)
    concepts, newness = (
        np.arange(size, dtype=np.int32),
        newness.clip(0, 1 - np.bincount(terms, known, size)).clip(0),
    )
    confidence, sure = newness.copy(), (rank_in_group(terms, -known) == 0) & (known > 0.5)
    concepts[terms[sure]], confidence[terms[sure]] = others[sure], known[sure]

    pairs: dict[tuple[int, int], float] = defaultdict(float)
    columns = (column[of_new].tolist() for column in (scored.terms, scored.candidates, chances))
    for term, other, chance in zip(*columns, strict=True):  # each pair is judged from both ends
        if concepts[term] == term and concepts[other] == other:
            pairs[_pair(term, other)] += chance / 2

    def preference(term: int) -> tuple[bool, bool, int]:
        return not scene.defined[term], bool(scene.description.acronyms[term]), term

    for group in _groups(pairs):
        head, *members = sorted(group, key=preference)
        for member in members:
            mean = sum(pairs[_pair(member, term)] for term in group if term != member) / len(members)
            pairs[_pair(member, head)] = max(pairs[_pair(member, head)], mean)
            concepts[member], confidence[member] = head, pairs[_pair(member, head)]
    # Two labels of one concept need no suggestion of their own.
    pairs = {
        pair: chance
        for pair, chance in pairs.items()
        if concepts[pair[0]] != concepts[pair[1]] or concepts[pair[0]] in pair
    }
    ends = np.array([sorted(pair, key=preference) for pair in pairs], np.int32).reshape(-1, 2)
    return Naming(
        concepts,
        confidence.astype(np.float32),
        newness.astype(np.float32),
        np.concatenate([terms, ends[:, 1]]),
        np.concatenate([others, ends[:, 0]]),
        np.concatenate([known, list(pairs.values())]).astype(np.float32),
    )


def _pair(term: int, other: int) -> tuple[int, int]:
    return min(term, other), max(term, other)


def _groups(pairs: Pairs) -> list[list[int]]:
    """The surest pairs are joined first."""
    groups: dict[int, list[int]] = {}
    for pair in sorted((pair for pair in pairs if pairs[pair] > 0.5), key=lambda pair: -pairs[pair]):
        first, second = (groups.get(term, [term]) for term in pair)
        between = [pairs.get(_pair(term, other), 0) for term in first for other in second]
        if first is not second and len(first + second) <= _LARGEST_GROUP and np.mean(between) >= _LEAST_MEAN:
            groups |= dict.fromkeys(first + second, first + second)
    return [group for term, group in groups.items() if term == group[0]]

"""Learns from a vocabulary's own concepts, by hiding some and placing them again."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from spherere.method.arrays import Array, scramble
from spherere.training.session import TrainingSession
from spherere.vocabulary.discovery.lists import Lists, Scored
from spherere.vocabulary.discovery.matching import Matcher
from spherere.vocabulary.discovery.placing import Placer
from spherere.vocabulary.discovery.ranker import Ranker, score, shortened, tuned, widened
from spherere.vocabulary.discovery.scene import Scene, in_batches, sampled
from spherere.vocabulary.discovery.start import shipped

Kind = Literal["placing", "matching"]

RANKERS = 4  # each is kept from a quarter of the concepts, which then show how often it is right
BORROWED = -1  # the term of a list that was not rehearsed on this vocabulary
_FEW_SYNONYMS = 30


def rehearse(scene: Scene, candidates: int, seed: int, *, matching: Scene | None) -> dict[Kind, Lists]:
    """`scene` is one with part of the vocabulary hidden, and `matching` is that as the matcher sees it."""
    lists: dict[Kind, Lists] = {}
    if len(terms := sampled(scene.listed, seed)):
        placer = Placer(scene)
        lists["placing"] = Lists.joined([placer.lists(batch, candidates)[0] for batch in in_batches(terms)])
    if matching and len(labels := sampled(scene.listed_labels, seed)):
        matcher = Matcher(matching)
        lists["matching"] = Lists.joined([matcher.lists(batch) for batch in in_batches(labels)])
    return lists


def with_enough_synonyms(rehearsed: Sequence[Lists]) -> list[Lists]:
    """A vocabulary without synonyms shows only what is not one, so it borrows WordNet's."""
    found = sum(int(lists.right.any(axis=(1, 2)).sum()) for lists in rehearsed)
    if found >= _FEW_SYNONYMS:
        return list(rehearsed)
    borrowed = shipped(Lists, "synonyms")  # too many would teach that any term is a synonym
    count = min(len(borrowed.terms), 1 + sum(len(lists.terms) for lists in rehearsed) // 3)
    return [*rehearsed, borrowed.take(np.arange(count))]


def shares_of(terms: Array, owners: Array, count: int) -> Array:
    """All the lists of a concept's labels fall in one of `count` shares."""
    concepts = np.where(terms == BORROWED, np.arange(len(terms)), owners[terms])
    return scramble(concepts.astype(np.uint64), 0) % count


def starting_ranker(kind: Kind, number: int, lists: Lists) -> Ranker:
    return widened(shipped(Ranker, f"{kind}-{number}"), lists.features.shape[2], lists.right.shape[2])


def train_ranker(
    kind: Kind, lists: Lists, owners: Array, number: int, seed: int, session: TrainingSession
) -> tuple[Ranker, Scored]:
    """With its scores for the lists that it was kept from."""
    kept_out = shares_of(lists.terms, owners, RANKERS) == number
    start = starting_ranker(kind, number, lists)
    own_seed = RANKERS * seed + number
    taught = shortened(start, lists.take(~kept_out), own_seed)
    ranker = tuned(start, taught, np.arange(len(taught.terms)), own_seed, session)
    return ranker, score([ranker], lists.take(kept_out), np.flatnonzero(kept_out))

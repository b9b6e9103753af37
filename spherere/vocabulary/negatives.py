"""Unrelated pairs for a sheet that lists only related ones."""

import numpy as np

from spherere.method.arrays import Array, keyed_rng
from spherere.stages.progress import in_turn
from spherere.vocabulary.candidates import TERM_FOLDS, Proposer, term_folds
from spherere.vocabulary.sheet import Sheet

_ROUNDS = 10


def for_classifying(sheet: Sheet, count: int, seed: int) -> Array:
    """(n, 2) pairs: random terms, terms switched between pairs, and directed pairs reversed.

    Switched pairs keep a model from learning that "animal" is a hypernym of anything.
    """
    rng, edges = keyed_rng(seed, "negatives"), sheet.edges
    directed = edges[~sheet.directions.of("symmetric")[edges[:, 2]]]
    reversed_ = rng.permutation(directed[:, 1::-1])[: count // 5]
    pairs = reversed_[~sheet.holds(*reversed_.T)]
    for _ in range(_ROUNDS):
        wanted = count - len(pairs)
        switched = np.stack([rng.choice(side, wanted - wanted // 2) for side in edges[:, :2].T], axis=1)
        fresh = np.concatenate([switched, rng.integers(len(sheet.terms), size=(wanted // 2, 2))])
        fresh = fresh[(fresh[:, 0] != fresh[:, 1]) & ~sheet.holds(*fresh.T) & ~sheet.holds(*fresh.T[::-1])]
        pairs = np.unique(np.concatenate([pairs, fresh[~_implied(sheet, fresh)]]), axis=0)
    return pairs


def _implied(sheet: Sheet, pairs: Array) -> Array:
    """(poodle, animal) is not unrelated just because the sheet lists only direct parents."""
    parents: dict[int, list[int]] = {}
    for child, parent in sheet.directions.upward(sheet.edges).tolist():
        parents.setdefault(child, []).append(parent)

    def reaches(term: int, goal: int) -> bool:
        level = {term}
        for _ in range(4):
            level = {parent for child in level for parent in parents.get(child, [])}
            if goal in level:
                return True
        return False

    return np.array([reaches(x, y) or reaches(y, x) for x, y in pairs.tolist()], bool)


def for_discovery(sheet: Sheet, vectors: Array, count: int, candidates: int, seed: int) -> Array:
    """(n, 2) pairs that `discover` would propose for known terms if they were new, and that are wrong."""
    folds, pairs, ranks = term_folds(sheet.keys, seed), [], []
    for fold in in_turn("Choosing near terms that are unrelated", range(TERM_FOLDS), "rounds"):
        hidden, rest = np.flatnonzero(folds == fold), sheet.without(folds == fold)
        if len(hidden) and len(rest.edges):
            proposed = Proposer(rest, vectors).propose(
                [sheet.terms[term] for term in hidden], vectors[hidden], hidden, candidates
            )
            forward = np.stack([hidden[proposed.terms], proposed.nodes], axis=1)
            pairs += [forward, forward[:, ::-1]]
            ranks += [proposed.ranks, proposed.ranks]
    if not pairs:
        return np.empty((0, 2), int)
    joined, rank = np.concatenate(pairs), np.concatenate(ranks)
    wrong = np.flatnonzero(~sheet.holds(*joined.T))
    # The likeliest candidates are the hardest, so they are drawn more often.
    priority = keyed_rng(seed, "negatives").exponential(size=len(wrong)) * (rank[wrong] + 10)
    return np.unique(joined[wrong[np.argsort(priority)[:count]]], axis=0)

"""Unrelated pairs for a sheet that lists only related ones."""

import numpy as np

from spherere.method.arrays import Array, keyed_rng, unit
from spherere.vocabulary.discovery.tables import best_columns, shares, sparse, spread, strongest
from spherere.vocabulary.sheet import Sheet
lazy from spherere.vocabulary.discovery.search import Searcher

_ROUNDS = 10
_NEIGHBOURS, _SHARPNESS = 48, 6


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
    """(n, 2) pairs that look related and are not listed: a term with near ones, and with their partners."""
    size = len(sheet.terms)
    cosines, near = Searcher(unit(vectors), np.ones(size, bool))(np.arange(size), _NEIGHBOURS)
    weights = shares(spread(near, np.exp(_SHARPNESS * (cosines - 1)), size))
    directed = sheet.directions.of("narrow_first") | sheet.directions.of("broad_first")
    links = np.concatenate(
        [sheet.directions.upward(sheet.edges), sheet.edges[~directed[sheet.edges[:, 2]], :2]]
    )
    partners = weights @ strongest(sparse(links[:, 0], links[:, 1], (size, size)), _NEIGHBOURS)
    proposed = best_columns(weights.sqrt() + partners.sqrt(), candidates)
    terms, ranks = np.nonzero((proposed >= 0) & (proposed != np.arange(size)[:, None]))
    forward = np.stack([terms, proposed[terms, ranks]], axis=1)
    pairs, ranks = np.concatenate([forward, forward[:, ::-1]]), np.tile(ranks, 2)
    wrong = np.flatnonzero(~sheet.holds(*pairs.T))
    # The likeliest candidates are the hardest, so they are drawn more often.
    priority = keyed_rng(seed, "negatives").exponential(size=len(wrong)) * (ranks[wrong] + 10)
    wrong = wrong[np.argsort(priority)]
    first = np.sort(np.unique(pairs[wrong], axis=0, return_index=True)[1])
    return pairs[wrong[first[:count]]]

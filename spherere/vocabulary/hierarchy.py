"""Concepts' parents, by id. A published hierarchy may have a cycle, so every walk remembers its way."""

from collections.abc import Collection, Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


class Hierarchy:
    def __init__(self, broader: Iterable[tuple[str, str]] = ()) -> None:
        self._parents: dict[str, dict[str, None]] = {}
        self._with_children: set[str] = set()
        for child, parent in broader:
            self.add(child, parent)

    def add(self, child: str, parent: str) -> None:
        self._parents.setdefault(child, {})[parent] = None
        self._with_children.add(parent)

    def remove(self, child: str, parent: str) -> None:
        del self._parents[child][parent]

    def parents(self, concept: str) -> Collection[str]:
        return self._parents.get(concept, {})

    def path(self, concept: str) -> list[str]:
        """From the top down to a concept, by first parents."""
        steps = {concept: None}
        while (concept := next(iter(self.parents(concept)), concept)) not in steps:
            steps[concept] = None
        return list(steps)[::-1]

    def way_up(self, low: str, high: str) -> list[str]:
        """The concepts from `low` to `high`, both included; nothing if `high` is not above or the same."""
        if low != high and high not in self._with_children:
            return []
        came_from, waiting = {low: low}, [low]
        while waiting and high not in came_from:
            child = waiting.pop()
            fresh = [parent for parent in self.parents(child) if parent not in came_from]
            came_from |= dict.fromkeys(fresh, child)
            waiting += fresh
        way = [high] if high in came_from else []
        while way and way[-1] != low:
            way.append(came_from[way[-1]])
        return way[::-1]

    def in_line(self, first: str, second: str) -> bool:
        return bool(self.way_up(first, second) or self.way_up(second, first))


def without_cycles(broader: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Of each cycle, the link that is listed last is dropped."""
    links = list(dict.fromkeys(broader))
    numbers: dict[str, int] = {}
    ends = np.array([numbers.setdefault(id_, len(numbers)) for link in links for id_ in link], np.int64)
    matrix = coo_array((np.ones(len(links)), (ends[::2], ends[1::2])), (len(numbers) + 1,) * 2)
    # Only a link within a strongly connected part can close one, so few need a walk.
    parts = connected_components(matrix, connection="strong")[1][ends]
    knots, kept = Hierarchy(), []
    for (child, parent), is_in_knot in zip(links, parts[::2] == parts[1::2], strict=True):
        if is_in_knot:
            if knots.way_up(parent, child):
                continue
            knots.add(child, parent)
        kept.append((child, parent))
    return kept

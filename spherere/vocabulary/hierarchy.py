"""Concepts' parents, by id. A published hierarchy may have a cycle, so every walk remembers its way."""

from collections.abc import Collection, Iterable


class Hierarchy:
    def __init__(self, broader: Iterable[tuple[str, str]] = ()) -> None:
        self._parents: dict[str, dict[str, None]] = {}
        self._children: dict[str, dict[str, None]] = {}
        for child, parent in broader:
            self.add(child, parent)

    def add(self, child: str, parent: str) -> None:
        self._parents.setdefault(child, {})[parent] = None
        self._children.setdefault(parent, {})[child] = None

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
        if low != high and high not in self._children:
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

    def tops(self, concepts: Iterable[str]) -> list[str]:
        """Those without a parent, and one of each cycle that hangs from none of them."""
        tops: list[str] = []
        reached: set[str] = set()
        for concept in sorted(concepts, key=lambda each: bool(self.parents(each))):
            if concept not in reached:
                waiting = self.path(concept)[:1]
                tops += waiting
                while waiting:
                    if (each := waiting.pop()) not in reached:
                        reached.add(each)
                        waiting += self._children.get(each, ())
        return tops

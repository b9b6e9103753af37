"""Which terms of a sheet name one concept. Terms are numbers here.

A thesaurus hangs bare labels on the term that has the links. WordNet gives every synonym the links.
Either may use one word for several concepts, so synonyms are never chained: bus, coach, stroller.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

Pair = tuple[int, int]

_ONE_SIDED = 0.9  # of the synonym pairs


@dataclass(frozen=True)
class Terms:
    uses: Mapping[int, int]  # how many links a term has, other than to synonyms; absent if none
    parents: Mapping[int, frozenset[int]]

    def parents_of(self, term: int) -> frozenset[int]:
        return self.parents.get(term, frozenset())


@dataclass
class Senses:
    members: list[list[int]] = field(default_factory=list)  # of each concept, the preferred first
    of: dict[int, set[int]] = field(
        default_factory=lambda: defaultdict(set)
    )  # those that take a term's links

    def add(self, members: list[int]) -> None:
        for term in members:
            self.of[term].add(len(self.members))
        self.members.append(members)


def preferred_side(pairs: Sequence[Pair], terms: Terms) -> int | None:
    """0 or 1, if the pairs show that one side holds the concepts and the other their labels."""
    linked = [(first in terms.uses, second in terms.uses) for first, second in pairs]
    if telling := len(linked) - linked.count((False, False)):
        shares = [linked.count(only) / telling for only in ((True, False), (False, True))]
        return next((side for side, share in enumerate(shares) if share >= _ONE_SIDED), None)
    sides = [{pair[side] for pair in pairs} for side in (0, 1)]
    if sides[0].isdisjoint(sides[1]) and min(map(len, sides)) < max(map(len, sides)) == len(set(pairs)):
        return int(len(sides[1]) < len(sides[0]))
    return None


def find_senses(labelled: Sequence[Pair], equal: Sequence[Pair], terms: Terms) -> Senses:
    """`labelled` are preferred terms with their labels, and `equal` are synonyms in no order."""
    labels, equal = [], list(equal)
    for head, label in labelled:
        # A label that has links of its own is another concept's name too, unless the two stand alike.
        if head in terms.uses and label in terms.uses and terms.parents_of(head) == terms.parents_of(label):
            equal.append((head, label))
        else:
            labels.append((label, head) if label in terms.uses and head not in terms.uses else (head, label))
    synonyms = _neighbours(equal)
    senses = Senses()
    sets = _merge_stars(_cliques(equal, synonyms), synonyms, terms)
    counts: dict[int, int] = defaultdict(int)
    for term in (term for members in sets for term in members):
        counts[term] += 1
    for members in sets:
        senses.add(sorted(members, key=lambda term: (counts[term], -terms.uses.get(term, 0))))
    for term in terms.uses:
        if not senses.of[term]:
            senses.add([term])
    _add_labels(senses, labels, terms)
    return senses


def _add_labels(senses: Senses, labels: Sequence[Pair], terms: Terms) -> None:
    labelling: dict[int, set[int]] = defaultdict(set)
    for head, label in sorted(labels, key=lambda pair: pair[0] not in terms.uses):
        if not senses.of[head]:
            if not labelling[head].isdisjoint(labelling[label]):
                continue  # two labels of one concept
            senses.add([head])
        labelling[label].add(concept := min(senses.of[head]))
        senses.members[concept].append(label)


def _neighbours(pairs: Iterable[Pair]) -> dict[int, set[int]]:
    neighbours: dict[int, set[int]] = defaultdict(set)
    for first, second in pairs:
        neighbours[first].add(second)
        neighbours[second].add(first)
    return neighbours


def _cliques(pairs: Sequence[Pair], synonyms: Mapping[int, set[int]]) -> list[list[int]]:
    """Sets in which every two terms are synonyms. An ambiguous term is in several."""
    found = Senses()
    for first, second in pairs:
        if found.of[first].isdisjoint(found.of[second]):
            members = [first, second]
            for term in sorted(synonyms[first] & synonyms[second]):
                if synonyms[term].issuperset(members):
                    members.append(term)
            found.add(members)
    return found.members


def _merge_stars(sets: list[list[int]], synonyms: Mapping[int, set[int]], terms: Terms) -> list[list[int]]:
    """Sheets often list only car/auto and car/motorcar. That is one concept unless their parents differ.

    A larger set was listed in full, so nothing joins it.
    """
    stars: dict[tuple[int, frozenset[int]], list[int]] = {}
    merged = []
    for members in sets:
        hubs = [term for term in members if len(synonyms[term]) > 1]
        if len(hubs) > 1:
            hubs = [term for term in hubs if term in terms.uses]
        if len(members) > 2 or len(hubs) != 1:
            merged.append(members)
            continue
        hub, spoke = members if members[0] == hubs[0] else members[::-1]
        key = hub, terms.parents_of(spoke) or terms.parents_of(hub)
        if key in stars:
            stars[key].append(spoke)
        else:
            merged.append(members)
            if key[1] or hub in terms.uses:
                stars[key] = members
    return merged

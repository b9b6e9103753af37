"""Adds suggestions that nobody has reviewed, wherever they fit what people have said."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from spherere.errors import InputError
from spherere.storage.terms import normalise
from spherere.storage.vocabularies.concepts import Link
from spherere.vocabulary.decisions import Decision, End, ReviewSheet
from spherere.vocabulary.growth import Grown
from spherere.vocabulary.meanings import Meanings
from spherere.vocabulary.naming import Node
from spherere.vocabulary.verdicts import Claim, claim_of

_DECIDED, _THERE, _IMPLIED = "against a decision", "linked already", "implied by others"
_TWO_PLACES = "their term is a concept or a label already"


def add_unreviewed(
    grown: Grown,
    suggestions: Iterable[Mapping[str, Any]],
    meanings: Meanings,
    new_concepts: Collection[str] = (),
    unrelated: Collection[tuple[str, str]] = (),
) -> Counter[str]:
    """`suggestions` come best first. Returns how many were left out, by the reason; "" counts the added.

    `new_concepts` are the terms that discovery took for such, and `unrelated` pairs in normal form.
    """
    adding, outcomes = _Adding(grown), Counter[str]()
    sheet, claims = ReviewSheet("the results", grown.names.terms), []
    for row in suggestions:
        ends = [
            End(row[side], row[f"{side}_id"] or "" if "role" in row else None)
            for side in ("subject", "object")
        ]
        suggestion = Decision(sheet, 0, row.get("term", ""), ends[0], row["relation"], ends[1], "")
        pair, meaning = (normalise(row["subject"]), normalise(row["object"])), meanings.of(row["relation"])
        if meaning is None:
            outcomes["the vocabulary lacks their relation"] += 1
        elif meaning.kind == "none":
            continue
        elif suggestion.suggestion in grown.rejected or pair in unrelated or (
            (meaning.kind == "label" or meaning.property.symmetric) and pair[::-1] in unrelated
        ):  # fmt: skip
            outcomes[_DECIDED] += 1
        else:
            try:
                claims.append(claim_of(suggestion, meaning, grown.names))
            except InputError:
                outcomes["their concept is gone or ambiguous"] += 1
    # A label's concept has parents too, and those suggestions must not make the label a concept.
    concepts = set(map(normalise, new_concepts))
    claims.sort(key=lambda claim: claim.meaning.kind != "label" or claim.first.key in concepts)
    outcomes.update(map(adding.add, claims))
    implied = adding.drop_implied()
    outcomes.update({"": -implied, _IMPLIED: implied})
    return +outcomes


class _Adding:
    def __init__(self, grown: Grown) -> None:
        self.growing, self.names, verdicts = grown.growing, grown.names, grown.verdicts
        self.concepts_of = dict(grown.concepts_of)
        placed = (claim.first for claim in verdicts.accepted if claim.meaning.kind != "link")
        self.placed = {id_ for node in placed for id_ in self._ids(node) if node.is_new}
        self.denied = verdicts.denied
        self.linked = {frozenset(link[:2]) for link in (*self.growing.known.links, *self.growing.added.links)}
        self.synonyms: dict[str, list[Node]] = {}
        for node, ids in self.concepts_of.items():
            self.synonyms.setdefault(ids[0], []).append(node)
        self.parents: list[tuple[str, str]] = []

    def add(self, claim: Claim) -> str:
        """Why it is left out; nothing if it is added."""
        firsts, seconds = self._ids(claim.first), self._ids(claim.second)
        if claim.first == claim.second or (firsts and firsts == seconds):
            return _THERE
        if self._is_denied(claim):
            return _DECIDED
        if claim.meaning.kind == "label":
            if firsts or len(seconds) > 1:
                return _TWO_PLACES
            self._name(claim.first, self._concept(claim.second))
            return ""
        is_label = claim.first.is_new and firsts and firsts[0] not in self.growing.added.concepts
        if is_label or max(len(firsts), len(seconds)) > 1:
            return _TWO_PLACES
        if claim.meaning.kind == "parent" and firsts and firsts[0] in self.placed:
            return "a person has placed their term"
        if firsts and seconds and (cause := self._obstacle(firsts[0], seconds[0], claim)):
            return cause
        first, second = self._concept(claim.first), self._concept(claim.second)
        if claim.meaning.kind == "parent":
            self.growing.add_parent(first, second)
            self.parents.append((first, second))
        else:
            self.growing.add_link(Link(first, second, claim.meaning.relation), claim.meaning.property)
            self.linked.add(frozenset((first, second)))
        return ""

    def drop_implied(self) -> int:
        hierarchy = self.growing.hierarchy
        implied = {
            (child, parent)
            for child, parent in self.parents
            if any(other != parent and hierarchy.way_up(other, parent) for other in hierarchy.parents(child))
        }
        self.growing.remove_parents(implied)
        return len(implied)

    def _obstacle(self, first: str, second: str, claim: Claim) -> str:
        hierarchy = self.growing.hierarchy
        if frozenset((first, second)) in self.linked or second in hierarchy.parents(first):
            return _THERE
        if hierarchy.way_up(first, second):
            return _IMPLIED
        if hierarchy.way_up(second, first):
            return "closing a cycle" if claim.meaning.kind == "parent" else _IMPLIED
        return ""

    def _is_denied(self, claim: Claim) -> bool:
        """What was rejected of a term is rejected of its synonyms too."""
        firsts, seconds = (
            [node, *(each for id_ in self._ids(node) for each in (Node(id_), *self.synonyms.get(id_, ())))]
            for node in claim[:2]
        )
        pairs = [(first, second) for first in firsts for second in seconds]
        if claim.meaning.kind == "label" or claim.meaning.property.symmetric:
            pairs += [(second, first) for first, second in pairs]
        return any(Claim(first, second, claim.meaning) in self.denied for first, second in pairs)

    def _ids(self, node: Node) -> list[str]:
        return list(self.concepts_of.get(node, ())) if node.is_new else [node.key]

    def _concept(self, node: Node) -> str:
        if not self._ids(node):
            self._name(node, self.growing.add_concept(self.names.label(node)))
        return self._ids(node)[0]

    def _name(self, term: Node, id_: str) -> None:
        self.concepts_of[term] = [id_]
        self.synonyms.setdefault(id_, []).append(term)
        self.growing.add_label(id_, self.names.label(term))
        self.growing.define(id_, self.names.definition(term))

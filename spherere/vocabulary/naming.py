"""Which concept or new term a cell of a review sheet names."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from spherere.errors import InputError
from spherere.storage.pairs.marks import several_parents, steps_of
from spherere.storage.terms import normalise
from spherere.storage.vocabularies.concepts import Concept, Vocabulary
from spherere.vocabulary.decisions import Decision, End
from spherere.vocabulary.hierarchy import Hierarchy
from spherere.vocabulary.minting import is_minted
from spherere.vocabulary.results import PATH_SEPARATOR

_CHOICES = 8

log = logging.getLogger(__name__)


class Node(NamedTuple):
    """A known concept by its id, or a new term by its normal form."""

    key: str
    is_new: bool = False


def _loose(label: str) -> str:
    return normalise(label).casefold()


def _all_labels(concept: Concept) -> list[str]:
    return [*concept.preferred.values(), *(label for labels in concept.others.values() for label in labels)]


class Names:
    def __init__(
        self, vocabulary: Vocabulary, language: str, decisions: Sequence[Decision], more: Mapping[str, str]
    ) -> None:
        """`more` are new terms beside the sheets', with their definitions."""
        terms = _new_terms(decisions, more)
        # Only an empty id can say that a term is new though a known concept has its label.
        self._surely_new = {
            normalise(end.label)
            for decision in decisions
            for end in (decision.subject, decision.object)
            if end.id == "" and end.label in decision.sheet.terms
        }
        self.vocabulary, self.language, self.terms = vocabulary, language, terms
        self._definitions = {normalise(term): text for term, text in terms.items() if text}
        self.hierarchy = Hierarchy(vocabulary.broader)
        self.spellings: dict[str, str] = {}
        for term in terms:
            self.spellings.setdefault(normalise(term), term)
        self._new: dict[str, list[Node]] = defaultdict(list)
        for key in self.spellings:
            self._new[key.casefold()].append(Node(key, is_new=True))
        self._known: dict[str, list[Concept]] = defaultdict(list)
        for concept in vocabulary.concepts:
            if not concept.deprecated:
                for label in {_loose(label) for label in self._labels(concept)}:
                    self._known[label].append(concept)

    def label(self, node: Node) -> str:
        return (
            self.spellings[node.key] if node.is_new else self.vocabulary.by_id[node.key].label(self.language)
        )

    def definition(self, term: Node) -> str:
        return self._definitions.get(term.key, "")

    def end(self, end: End, decision: Decision) -> Node:
        """An id counts only while its concept has the label that stands beside it."""
        is_term = normalise(end.label) == normalise(decision.term)
        if not end.id:
            as_new = end.id == "" and normalise(end.label) in self._surely_new
            found = self._added_before(end.label) if as_new else self._labelled(end.label, exactly=True)
            if not (found or is_term or end.label in decision.sheet.terms):  # it may have been typed
                found = self._labelled(end.label, exactly=False)
            if is_term and len(found) > 1:  # a label that several concepts got in an earlier round
                found = []
            if not found and normalise(end.label) in self.spellings:
                return Node(normalise(end.label), is_new=True)
            return self._only(
                self._on_path(found or self._called(end.label), end, decision), end.label, decision
            )
        concept = self.vocabulary.by_id.get(end.id)
        fits = concept is not None and _loose(end.label) in map(_loose, _all_labels(concept))
        if fits and self.vocabulary.has_ids:
            return self._in_use(Node(end.id), decision)
        found = self._on_path(self._called(end.label), end, decision)
        if len(found) > 1:
            same = [node for node in found if node.key == end.id or is_minted(end.id, node.key)]
            found = same or found
        if not found:
            raise InputError(
                f"{decision.place}: no concept is called {end.label!r}, whose id is given as {end.id}. If an "
                "earlier review added it, give that sheet too. If it is a new term, clear the id."
            )
        node = self._only(found, end.label, decision)
        if concept and not fits:
            log.warning(
                "%s: %s is the id of %r, and the row now names %r, which is taken.",
                *(decision.place, end.id, concept.label(self.language), end.label),
            )
        return node

    def parents(self, decision: Decision) -> list[Node]:
        """Those under `right parent`. A label may hold a separator, so the whole cell is tried first."""
        cell = decision.right_parent
        is_one = self._called(cell) or any(not node.is_new for node in self._named(cell))
        names = [cell] if is_one else several_parents(cell) or [cell]
        return [self._in_use(self._only(self._named(name), name, decision), decision) for name in names]

    def known(self, label: str) -> list[Node]:
        return self._labelled(label, exactly=True)

    def _labels(self, concept: Concept) -> list[str]:
        return [concept.label(self.language), *concept.other_labels(self.language)]

    def _labelled(self, label: str, *, exactly: bool) -> list[Node]:
        """The concepts that prefer a label, or else those that have it at all."""
        form = normalise if exactly else _loose
        having = [
            each
            for each in self._known.get(_loose(label), ())
            if form(label) in map(form, self._labels(each))
        ]
        preferring = [each for each in having if form(each.label(self.language)) == form(label)]
        return [Node(concept.id) for concept in preferring or having]

    def _namesakes(self, label: str) -> list[Node]:
        return [node for node in self.known(label) if normalise(self.label(node)) == normalise(label)]

    def _added_before(self, term: str) -> list[Node]:
        """The concept that a new term has become, if the vocabulary has been through the same review."""
        return [
            node for node in self._namesakes(term) if not self.vocabulary.has_ids or is_minted(node.key, term)
        ]

    def _called(self, label: str) -> list[Node]:
        """As spelled, or else in any case."""
        new = self._new.get(_loose(label), [])
        same = [node for node in new if node.key == normalise(label)]
        if known := self.known(label):
            is_new = normalise(label) in self._surely_new and not self._added_before(label)
            return self._namesakes(label) + same if is_new else known
        return same or self._labelled(label, exactly=False) or new

    def _named(self, name: str) -> list[Node]:
        """By a label, an id or a path."""
        if self.vocabulary.has_ids and name.strip("<>") in self.vocabulary.by_id:
            return [Node(name.strip("<>")), *(node for node in self._called(name) if node.key != name)]
        if found := self._called(name):
            return found
        *above, last = steps_of(name)
        by_path = self._under(self._called(last), above) if above else []
        return by_path or ([Node(name)] if name in self.vocabulary.by_id else [])

    def _on_path(self, found: list[Node], end: End, decision: Decision) -> list[Node]:
        *above, last = steps_of(decision.path)
        if len(found) < 2 or _loose(last) != _loose(end.label):
            return found
        tops = [node for node in found if not node.is_new and not self.hierarchy.parents(node.key)]
        return (self._under(found, above) if above else tops) or found

    def _under(self, nodes: list[Node], above: list[str]) -> list[Node]:
        """Those with a path that ends in these steps. A new term has no place yet, so any path may be its."""

        def fits(id_: str) -> bool:
            reached = {id_}
            for step in reversed(above):
                called = {concept.id for concept in self._known.get(_loose(step), ())}
                reached = {parent for each in reached for parent in self.hierarchy.parents(each)} & called
            return bool(reached)

        known = [node for node in nodes if not node.is_new and fits(node.key)]
        return known or [node for node in nodes if node.is_new]

    def _in_use(self, node: Node, decision: Decision) -> Node:
        if not node.is_new and self.vocabulary.by_id[node.key].deprecated:
            raise InputError(f"{decision.place}: {self.label(node)!r} ({node.key}) is deprecated.")
        return node

    def _only(self, found: list[Node], name: str, decision: Decision) -> Node:
        if len(found) == 1:
            return found[0]
        if found:
            choices = "; ".join(map(self._described, found[:_CHOICES]))
            raise InputError(
                f"{decision.place}: {name!r} may be any of: {choices}. "
                "Write its path or its id under `right parent`."
            )
        near = self._near(steps_of(name)[-1])
        hint = f" Is it one of these? {'; '.join(map(self._described, near))}" if near else ""
        raise InputError(
            f"{decision.place}: {name!r} is neither a concept nor a new term of the sheet.{hint}"
        )

    def _near(self, label: str) -> list[Node]:
        close = get_close_matches(_loose(label), [*self._known, *self._new], 3, 0.75)
        return list(dict.fromkeys(node for each in close for node in self._called(each)))[:_CHOICES]

    def _described(self, node: Node) -> str:
        if node.is_new:
            return f"the new term {self.label(node)}"
        path = PATH_SEPARATOR.join(self.label(Node(id_)) for id_ in self.hierarchy.path(node.key))
        return f"{path} ({node.key})" if self.vocabulary.has_ids else path


def _new_terms(decisions: Sequence[Decision], more: Mapping[str, str]) -> dict[str, str]:
    """Every term that some sheet may give as new, with its definition."""
    terms: dict[str, str] = {}
    listed = [*(sheet.terms for sheet in dict.fromkeys(decision.sheet for decision in decisions)), more]
    ends = (end for decision in decisions for end in (decision.subject, decision.object))
    for some in [*listed, {end.label: "" for end in ends if end.label and not end.id}]:
        for term, definition in some.items():
            terms[term] = terms.get(term) or definition
    return terms

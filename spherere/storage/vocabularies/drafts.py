"""Gathers what a file says of its concepts, in any order, into a vocabulary."""

import logging
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from spherere.errors import counted
from spherere.storage.vocabularies.concepts import Concept, Link, Property, Vocabulary

log = logging.getLogger(__name__)


def tidy(label: str) -> str:
    return unicodedata.normalize("NFC", " ".join(label.split()))


@dataclass(slots=True)
class ConceptDraft:
    preferred: dict[str, str] = field(default_factory=dict)
    others: dict[str, dict[str, None]] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    deprecated: bool = False

    def prefer(self, label: str, language: str = "") -> None:
        """A second preferred label in one language becomes another label."""
        if label := tidy(label):
            self.preferred.setdefault(language, label)
            self.also(label, language)

    def also(self, label: str, language: str = "") -> None:
        if (label := tidy(label)) and label != self.preferred.get(language):
            self.others.setdefault(language, {})[label] = None

    def define(self, definition: str, language: str = "") -> None:
        if definition := definition.strip():
            self.definitions.setdefault(language, definition)

    def finished(self, id_: str) -> Concept:
        others = {language: tuple(labels) for language, labels in self.others.items()}
        return Concept(id_, self.preferred, others, self.definitions, self.deprecated)


@dataclass
class Draft:
    concepts: dict[str, ConceptDraft] = field(default_factory=dict)
    broader: list[tuple[str, str]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    properties: dict[str, Property] = field(default_factory=dict)

    def concept(self, id_: str) -> ConceptDraft:
        if id_ not in self.concepts:
            self.concepts[id_] = ConceptDraft()
        return self.concepts[id_]

    def finished(self, source: str, *, has_ids: bool = True) -> Vocabulary:
        """Without repeats, links of a concept to itself, and links to concepts that have no label."""
        concepts = {id_: draft.finished(id_) for id_, draft in self.concepts.items() if draft.preferred}
        ends = (end for link in (*self.broader, *self.links) for end in link[:2])
        if outside := list(dict.fromkeys(end for end in ends if end not in concepts)):
            count = counted(len(outside), "concept")
            log.info("%s: links to %s without a label are left out, such as %s", source, count, outside[0])

        def is_kept(first: str, second: str) -> bool:
            return first != second and first in concepts and second in concepts

        broader = [pair for pair in dict.fromkeys(self.broader) if is_kept(*pair)]
        links = self._one_way(link for link in self.links if is_kept(link.subject, link.object))
        properties = {name: self.properties[name] for name in sorted({link.relation for link in links})}
        return Vocabulary(list(concepts.values()), broader, links, properties, has_ids=has_ids)

    def _one_way(self, links: Iterable[Link]) -> list[Link]:
        kept: dict[Link, None] = {}
        for link in links:
            back = Link(link.object, link.subject, link.relation)
            if not (self.properties[link.relation].symmetric and back in kept):
                kept[link] = None
        return list(kept)

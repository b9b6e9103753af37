"""A vocabulary while concepts, labels and links are added to it."""

from collections import ChainMap
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from spherere.storage.terms import normalise
from spherere.storage.vocabularies.concepts import Concept, Link, Property, Vocabulary
from spherere.vocabulary.hierarchy import Hierarchy
from spherere.vocabulary.minting import minted


@dataclass
class Additions:
    concepts: dict[str, Concept] = field(default_factory=dict)  # with their preferred labels alone
    labels: list[tuple[str, str]] = field(default_factory=list)  # a concept's id, and another label
    definitions: dict[str, str] = field(default_factory=dict)  # of the new concepts, by id
    broader: list[tuple[str, str]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


class Growing:
    """Nothing is added that is there already."""

    def __init__(self, known: Vocabulary, language: str, namespace: str, reserved: Iterable[str]) -> None:
        self.known, self.language, self.namespace = known, language, namespace
        self.added, self.hierarchy = Additions(), Hierarchy(known.broader)
        self.concepts = ChainMap(self.added.concepts, known.by_id)
        self.properties, self._links = dict(known.properties), set(known.links)
        self._taken = {*known.by_id, *reserved}
        self._labels: set[tuple[str, str]] = set()

    def label(self, id_: str) -> str:
        return self.concepts[id_].label(self.language)

    def add_concept(self, label: str) -> str:
        id_ = minted(label, self.namespace, self._taken)
        self._taken.add(id_)
        self.added.concepts[id_] = Concept(id_, {self.language: label})
        return id_

    def add_label(self, id_: str, label: str) -> None:
        had = [self.label(id_), *self.concepts[id_].other_labels(self.language)]
        if normalise(label) not in map(normalise, had) and (id_, normalise(label)) not in self._labels:
            self._labels.add((id_, normalise(label)))
            self.added.labels.append((id_, label))

    def define(self, id_: str, definition: str) -> None:
        """The editors' concepts keep their own definitions, or their lack of one."""
        if definition and id_ in self.added.concepts:
            self.added.definitions.setdefault(id_, definition)

    def add_parent(self, child: str, parent: str) -> None:
        if parent not in self.hierarchy.parents(child):
            self.hierarchy.add(child, parent)
            self.added.broader.append((child, parent))

    def remove_parents(self, links: Collection[tuple[str, str]]) -> None:
        """Of those that were added."""
        self.added.broader = [link for link in self.added.broader if link not in links]
        for link in links:
            self.hierarchy.remove(*link)

    def has_link(self, link: Link, property_: Property) -> bool:
        mirrored = Link(link.object, link.subject, link.relation)
        return link in self._links or (property_.symmetric and mirrored in self._links)

    def add_link(self, link: Link, property_: Property) -> None:
        if not self.has_link(link, property_):
            self.properties.setdefault(link.relation, property_)
            self._links.add(link)
            self.added.links.append(link)

    def vocabulary(self) -> Vocabulary:
        concepts, tag = self.known.by_id | self.added.concepts, self.language
        labels: dict[str, list[str]] = {}
        for id_, label in self.added.labels:
            labels.setdefault(id_, []).append(label)
        for id_, more in labels.items():
            others = concepts[id_].others
            concepts[id_] = replace(concepts[id_], others={**others, tag: [*others.get(tag, ()), *more]})
        for id_, definition in self.added.definitions.items():
            concepts[id_] = replace(concepts[id_], definitions={tag: definition})
        return replace(
            self.known,
            concepts=list(concepts.values()),
            broader=[*self.known.broader, *self.added.broader],
            links=[*self.known.links, *self.added.links],
            properties=dict(self.properties),
        )

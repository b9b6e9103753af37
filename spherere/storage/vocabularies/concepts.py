"""A vocabulary: concepts with their labels and definitions, and the links between them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


@dataclass(frozen=True)
class Concept:
    """Texts are keyed by their language's tag in lower case, or by "" if they have none."""

    id: str  # an IRI, or whatever else its file knows it by
    preferred: Mapping[str, str]  # never empty
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)
    definitions: Mapping[str, str] = field(default_factory=dict)
    deprecated: bool = False

    def label(self, language: str) -> str:
        """In another language, if it has none in this one."""
        return self.preferred[min(self.preferred, key=lambda tag: (_distance(tag, language), tag))]

    def other_labels(self, language: str) -> list[str]:
        tags = [tag for tag in sorted({*self.preferred, *self.others}) if _distance(tag, language) < _FOREIGN]
        labels = [self.preferred[tag] for tag in tags if tag in self.preferred]
        labels += [label for tag in tags for label in self.others.get(tag, ())]
        return [label for label in dict.fromkeys(labels) if label != self.label(language)]

    def definition(self, language: str) -> str:
        tag = min(self.definitions, key=lambda tag: (_distance(tag, language), tag), default="")
        return self.definitions.get(tag, "")


_FOREIGN = 3


def _distance(tag: str, language: str) -> int:
    """The same tag is nearest, then en-gb to en, then no tag."""
    return [tag == language, tag.split("-")[0] == language.split("-")[0], not tag, True].index(True)


class Link(NamedTuple):
    """Between two concepts, by their ids."""

    subject: str
    object: str
    relation: str


class Wording(NamedTuple):
    """How pairs spell the hierarchy, or a concept's other label."""

    relation: str
    turned: bool = False  # whether the parent, or the preferred label, is the subject


class Property(NamedTuple):
    """What is known of any other relation."""

    skos: str  # related, none, or a full IRI
    symmetric: bool


@dataclass(frozen=True)
class Vocabulary:
    concepts: Sequence[Concept]
    broader: Sequence[tuple[str, str]]  # a concept's id, and its parent's
    links: Sequence[Link] = ()  # of the other relations; a symmetric one is listed one way
    properties: Mapping[str, Property] = field(default_factory=dict)  # by the links' relations
    hierarchy: Wording = Wording("broader")
    synonymy: Wording = Wording("synonym")
    has_ids: bool = True  # False if its file knows concepts by their labels or paths alone

    @cached_property
    def by_id(self) -> dict[str, Concept]:
        return {concept.id: concept for concept in self.concepts}

    @cached_property
    def language(self) -> str:
        """That of the most preferred labels; of two such, English."""
        counts = Counter(tag for concept in self.concepts for tag in concept.preferred)
        return min(counts, key=lambda tag: (-counts[tag], not tag.startswith("en"), tag), default="")

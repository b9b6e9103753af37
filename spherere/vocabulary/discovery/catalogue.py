"""The known concepts and the new terms, numbered together as entries."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact
from spherere.storage.labelled import label_key
from spherere.storage.settings import Input
from spherere.storage.terms import Texts, normalise
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.vocabulary.results import CONCEPTS

DEFINITION_CHARACTERS = 600  # encoders read less than this

# The first questions that are asked of a term and a candidate. Those of other links follow.
PARENT, CHILD = 0, 1
LABEL = -1  # which has a ranker of its own


Rejection = tuple[str, str, str | None]  # a subject's label, an object's, and a relation or any


class Question(NamedTuple):
    """What a candidate may be to a term."""

    role: str  # as in `results.SUGGESTIONS`
    relation: str
    turned: bool  # whether the candidate is the subject
    symmetric: bool = False


class Stated(NamedTuple):
    """How often a corpus has two labels near each other, calls them the same, or the first a kind."""

    labels: Array
    others: Array
    near: Array
    same: Array
    narrower: Array
    frequencies: Array  # of each label


@dataclass(frozen=True)
class Catalogue(Artifact):
    labels: Texts  # each entry's preferred label, and then the other labels of the known ones
    owners: Array  # each label's entry
    definitions: Texts  # each entry's, or ""
    is_known: Array  # the known entries come first
    answers: Array  # (n, 3): an entry, a question, and the entry that answers it
    rejected: Array  # the same, of what a person has said no to
    stated: Stated | None = None

    @property
    def size(self) -> int:
        return len(self.is_known)

    @property
    def known(self) -> int:
        return int(self.is_known.sum())

    @property
    def defined(self) -> Array:
        return np.asarray(pc.binary_length(self.definitions.strings)) > 0

    @property
    def text_count(self) -> int:
        """Of the rows of `texts`."""
        return len(self.labels) + int(self.defined.sum())

    def is_rejected(self, terms: Array, questions: Array | int, others: Array) -> Array:
        def codes(*columns: Array | int) -> Array:
            return (np.asarray(columns[1], np.int64) * self.size + columns[0]) * self.size + columns[2]

        return np.isin(codes(terms, questions, others), codes(*self.rejected.T))

    def glosses(self, labels: Array) -> list[str]:
        """Each with its entry's definition, which alone may not say what it defines."""
        pairs = zip(self.labels[labels], self.definitions[self.owners[labels]], strict=True)
        return [f"{label}: {definition}" if definition else label for label, definition in pairs]

    def texts(self, rows: Array) -> list[str]:
        """Some ascending rows of all that needs a vector: the labels, then the defined entries' glosses."""
        is_label = rows < len(self.labels)
        entries = np.flatnonzero(self.defined)[rows[~is_label] - len(self.labels)]
        return self.labels[rows[is_label]] + self.glosses(entries)


def label_question(vocabulary: Vocabulary) -> Question:
    return Question("label", *vocabulary.synonymy, symmetric=True)


def questions_of(vocabulary: Vocabulary) -> list[Question]:
    relation, turned = vocabulary.hierarchy
    questions = [Question("parent", relation, turned), Question("child", relation, not turned)]
    for name in sorted({link.relation for link in vocabulary.links}):
        symmetric = vocabulary.properties[name].symmetric
        questions += [Question("link", name, turned, symmetric) for turned in (False, True)[: 2 - symmetric]]
    return questions


def concept_table(
    vocabulary: Vocabulary, language: str, definitions: Mapping[str, str], settings: Input
) -> pa.Table:
    """`definitions` are by id or by normalised label, and overrule the vocabulary's own."""
    concepts = [concept for concept in vocabulary.concepts if not concept.deprecated]
    rows = {concept.id: row for row, concept in enumerate(concepts)}
    parents: list[list[int]] = [[] for _ in concepts]
    for child, parent in dict.fromkeys(vocabulary.broader):
        if child in rows and parent in rows and child != parent:
            parents[rows[child]].append(rows[parent])
    labels = [concept.label(language) for concept in concepts]
    others = [concept.other_labels(language) for concept in concepts]
    defined = [
        next(
            filter(None, map(definitions.get, [concept.id, normalise(label, settings)])),
            concept.definition(language),
        )
        for concept, label in zip(concepts, labels, strict=True)
    ]
    return pa.table([list(rows), labels, others, defined, parents], schema=CONCEPTS)


def catalogue_of(
    vocabulary: Vocabulary,
    concepts: pa.Table,
    terms: Mapping[str, str],
    rejected: Iterable[Rejection],
    settings: Input,
) -> Catalogue:
    """`concepts` is the vocabulary's table, and `terms` are the new ones with their definitions."""
    known = concepts.to_pydict()
    others = [(label, row) for row, labels in enumerate(known["others"]) for label in labels]
    labels, size = [*known["label"], *terms, *(label for label, _ in others)], len(concepts) + len(terms)
    answers = [(row, PARENT, parent) for row, parents in enumerate(known["parents"]) for parent in parents]
    answers += [(parent, CHILD, row) for row, _, parent in answers]
    rows = {id_: row for row, id_ in enumerate(known["id"])}
    numbers = {(each.relation, each.turned): at for at, each in enumerate(questions_of(vocabulary))}
    for subject, object_, relation in vocabulary.links:
        if subject in rows and object_ in rows:
            forward = numbers[relation, False]
            backward = numbers.get((relation, True), forward)
            answers += [(rows[subject], forward, rows[object_]), (rows[object_], backward, rows[subject])]
    definitions = (*known["definition"], *terms.values())
    labels = [normalise(label, settings) for label in labels]
    owners = [*range(size), *(row for _, row in others)]
    return Catalogue(
        Texts(labels),
        np.array(owners, np.int32),
        Texts([" ".join(text.split())[:DEFINITION_CHARACTERS] for text in definitions]),
        np.arange(size) < len(concepts),
        np.unique(np.array(answers, np.int32).reshape(-1, 3), axis=0),
        np.array(list(_rejected(vocabulary, labels, owners, rejected, settings)), np.int32).reshape(-1, 3),
    )


def _rejected(
    vocabulary: Vocabulary,
    labels: list[str],
    owners: list[int],
    rejected: Iterable[Rejection],
    settings: Input,
) -> Iterator[tuple[int, int, int]]:
    entries: dict[str, list[int]] = defaultdict(list)
    for label, owner in zip(labels, owners, strict=True):
        entries[label].append(owner)
    questions = [*enumerate(questions_of(vocabulary)), (LABEL, label_question(vocabulary))]
    for subject, object_, relation in sorted(rejected, key=str):
        for pair in itertools.product(*(entries[normalise(end, settings)] for end in (subject, object_))):
            for number, question in questions:
                if relation is None or label_key(relation) == label_key(question.relation):
                    for turned in (False, True) if question.symmetric else (question.turned,):
                        yield pair[turned], number, pair[not turned]

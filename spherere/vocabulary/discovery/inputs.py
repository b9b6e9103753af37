"""Reads what a discovery job is given."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from spherere.components.prior import TrainingPairs
from spherere.config import Config
from spherere.errors import InputError, counted
from spherere.inference.files import ModelFiles
from spherere.stages.notes import taking_notes
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.term_lists import check_term_list, read_definitions, read_terms
from spherere.storage.terms import normalise
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.vocabulary.decisions import Decision, read_decisions, split_reviews
from spherere.vocabulary.discovery.catalogue import (
    Catalogue,
    Question,
    Rejection,
    catalogue_of,
    concept_table,
    label_question,
    questions_of,
)
from spherere.vocabulary.growth import grow
from spherere.vocabulary.reading import check_vocabulary, vocabulary_of_pairs
from spherere.vocabulary.reviewed import reviewed_vocabulary

MIN_CONCEPTS = 10  # with fewer to hide, confidence would mean nothing
MAX_ENTRIES = 1_000_000  # each task holds the vectors of all the concepts and terms

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DiscoveryFiles:
    vocabulary: Sequence[PairFile] | ModelFiles  # a model's is its training pairs; a flat list has none
    terms: Sequence[PairFile]
    definitions: Sequence[PairFile] = ()
    reviews: Sequence[PairFile] = ()


@dataclass(frozen=True)
class Given:
    catalogue: Catalogue
    concepts: pa.Table
    terms: pa.Table  # `term`, `definition`, and the `entry` that it is, or that has it as a label
    questions: list[Question]  # the last is that of labels
    language: str


def checked_files(
    vocabulary: Sequence[PairFile] | ModelFiles,
    terms: Sequence[PairFile],
    definitions: Sequence[PairFile],
    reviews: Sequence[PairFile],
    *,
    config: Config,
) -> DiscoveryFiles:
    """Reports what their first rows show. Review sheets may stand among the vocabulary's files."""
    check_term_list(terms[0], config.input)
    if vocabulary and not isinstance(vocabulary, ModelFiles):
        vocabulary, sheets = split_reviews(vocabulary, config.input)
        if not vocabulary:
            raise InputError(f"{sheets[0]}: is a review sheet. Give the vocabulary that it is about too.")
        reviews = [*sheets, *reviews]
        if not (reviews and config.relations):  # a declared relation may be one that only reviewers use
            with taking_notes():  # the job reads it again, and says then what it assumes
                check_vocabulary(vocabulary, config)
    return DiscoveryFiles(vocabulary, terms, definitions, reviews)


def read_given(files: DiscoveryFiles, config: Config) -> Given:
    terms, definitions = (
        read_terms(files.terms, config.input),
        read_definitions(files.definitions, config.input),
    )
    terms = {term: own or definitions.get(normalise(term, config.input), "") for term, own in terms.items()}
    decisions = read_decisions(files.reviews, config.input)
    vocabulary, rejected = _vocabulary(files.vocabulary, decisions, config)
    if decisions:
        grown = grow(vocabulary, decisions, config, terms=terms)
        vocabulary, rejected = grown.vocabulary, [*rejected, *grown.rejected]
    if len(vocabulary.concepts) + len(terms) > MAX_ENTRIES:
        raise InputError(
            f"There are {len(vocabulary.concepts):,} concepts and {len(terms):,} terms, and the limit is "
            f"{MAX_ENTRIES:,} together. Split the list, or give a branch of the vocabulary."
        )
    language = (config.input.language or vocabulary.language).lower()
    concepts = concept_table(vocabulary, language, definitions, config.input)
    if files.vocabulary and len(concepts) < MIN_CONCEPTS:
        raise InputError(
            f"The vocabulary has {counted(len(concepts), 'concept')}, which is too few to learn from. "
            f"Discovery needs {MIN_CONCEPTS}, and does better with a hundred."
        )
    known = _known_entries(concepts, list(terms), config)
    if config.discovery.all_new:  # so a known label with another definition is a homonym
        defined = set(concepts["definition"].to_pylist()) | {""}
        known = [
            entry if text in defined else None for text, entry in zip(terms.values(), known, strict=True)
        ]
    new = {term: text for (term, text), entry in zip(terms.items(), known, strict=True) if entry is None}
    catalogue = catalogue_of(vocabulary, concepts, new, rejected, config.input)
    numbers = iter(range(len(concepts), catalogue.size))
    table = {
        "term": list(terms),
        "definition": list(terms.values()),
        "entry": [next(numbers) if entry is None else entry for entry in known],
    }
    _check_definitions(definitions, concepts, list(terms), files, config)
    questions = [*questions_of(vocabulary), label_question(vocabulary)]
    return Given(catalogue, concepts, pa.table(table), questions, language)


def _check_definitions(
    definitions: dict[str, str], concepts: pa.Table, terms: list[str], files: DiscoveryFiles, config: Config
) -> None:
    if not definitions:
        return
    names = {normalise(name, config.input) for name in (*concepts["label"].to_pylist(), *terms)}
    names |= set(concepts["id"].to_pylist())
    # Texts are counted, since an id has two keys: as it is spelled, and as a term.
    unused = set(definitions.values()) - {definitions[name] for name in names & definitions.keys()}
    if names.isdisjoint(definitions):
        raise InputError(
            f"{files.definitions[0]}: defines none of the concepts or terms. Its first column must hold "
            f"their labels or ids, and begins with {next(iter(definitions))!r}."
        )
    if unused:
        log.info("Left out, as of no concept or term here: %s", counted(len(unused), "definition"))


def _vocabulary(
    source: Sequence[PairFile] | ModelFiles, decisions: Sequence[Decision], config: Config
) -> tuple[Vocabulary, list[Rejection]]:
    if not isinstance(source, ModelFiles):
        return reviewed_vocabulary(source, decisions, config), []
    trained = source.part(TrainingPairs).load()
    ends = [trained.texts[side] for side in (trained.subjects, trained.objects)]
    relations = [source.relations[number] for number in trained.relations]
    table = pa.table([*ends, relations], ["subject", "object", "relation"])
    related = trained.relations != source.unrelated
    unrelated: list[Rejection] = [(x, y, None) for x, y, own in zip(*ends, related, strict=True) if not own]
    return vocabulary_of_pairs(table, config), unrelated


def _known_entries(concepts: pa.Table, terms: list[str], config: Config) -> list[int | None]:
    """A preferred label comes before another. Case is ignored, except in short words such as WHO and who."""

    def keys(label: str) -> list[str]:
        text = normalise(label, config.input)
        return [text, text.casefold()] if len(text) > 5 or text == text.capitalize() else [text]

    labels = list(enumerate(concepts["label"].to_pylist()))
    labels += [(row, label) for row, others in enumerate(concepts["others"].to_pylist()) for label in others]
    rows = {key: row for row, label in reversed(labels) for key in keys(label)}
    return [next((rows[key] for key in keys(term) if key in rows), None) for term in terms]

"""A file of RDF or OBO, read by a parser that is imported only then."""

from typing import IO

from spherere.errors import InputError
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.syntax import Syntax
lazy from spherere.storage.vocabularies.obo import obo_vocabulary
lazy from spherere.storage.vocabularies.rdf import parse_into
lazy from spherere.storage.vocabularies.skos_owl import Statements, rdf_vocabulary


def read_published(source: str, stream: IO[bytes], syntax: Syntax, encoding: str | None) -> Vocabulary:
    if syntax == "obo":
        return with_concepts(source, obo_vocabulary(source, stream, encoding))
    statements = Statements()
    parse_into(statements, source, stream, syntax, encoding)
    return with_concepts(source, rdf_vocabulary(source, statements))


def with_concepts(source: str, vocabulary: Vocabulary) -> Vocabulary:
    if not vocabulary.concepts:
        raise InputError(f"{source}: holds no SKOS concept, class or OBO term that has a label.")
    return vocabulary

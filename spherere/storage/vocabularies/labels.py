"""A vocabulary as labelled pairs, for whatever trains or scores on those."""

import pyarrow as pa

from spherere.errors import InputError
from spherere.storage.vocabularies.concepts import Vocabulary


def check_language(source: str, vocabulary: Vocabulary, language: str | None) -> None:
    tags = {tag for concept in vocabulary.concepts for tag in concept.preferred}
    if language and not any(_serves(tag, language) for tag in tags):
        raise InputError(f"--language {language}: {source} has labels only in {', '.join(sorted(tags))}.")


def label_pairs(source: str, vocabulary: Vocabulary, language: str | None) -> pa.Table:
    """line, subject, object and relation. `line` counts the pairs."""
    check_language(source, vocabulary, language)
    language = (language or vocabulary.language).lower()
    concepts = [
        concept
        for concept in vocabulary.concepts
        if not concept.deprecated and any(_serves(tag, language) for tag in concept.preferred)
    ]
    labels = {concept.id: concept.label(language) for concept in concepts}
    links = [(*pair, "broader") for pair in vocabulary.broader]
    links += [(link.subject, link.object, "related") for link in vocabulary.links]
    pairs = [(labels[x], labels[y], relation) for x, y, relation in links if x in labels and y in labels]
    pairs += [
        (other, labels[each.id], "synonym") for each in concepts for other in each.other_labels(language)
    ]
    pairs = [pair for pair in dict.fromkeys(pairs) if pair[0] != pair[1]]
    columns = {
        role: pa.array([pair[at] for pair in pairs], pa.string())
        for at, role in enumerate(("subject", "object", "relation"))
    }
    return pa.table({"line": pa.arange(1, len(pairs) + 1), **columns})


def _serves(tag: str, language: str) -> bool:
    return not tag or not language or tag.split("-")[0] == language.lower().split("-")[0]

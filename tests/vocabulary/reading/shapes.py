"""Reads a vocabulary from text, and describes it by its labels."""

import pytest

from spherere.config import Config
from spherere.errors import InputError
from spherere.storage.pairs import list_files
from spherere.vocabulary.reading import read_vocabulary
from tests.storage.pair_files import save


def read(folder, *contents, name="vocabulary.txt", **settings):
    urls = [save(folder, content, f"{number}-{name}")[0] for number, content in enumerate(contents)]
    return read_vocabulary(list_files(urls), Config(**settings))


def refused(folder, content, message, **settings):
    with pytest.raises(InputError, match=message):
        read(folder, content, **settings)


def names(vocabulary, language=None):
    """Each concept's labels by its id, the preferred first: `car/auto`."""
    language = language or vocabulary.language
    return {
        concept.id: "/".join([concept.label(language), *sorted(concept.other_labels(language))])
        for concept in vocabulary.concepts
    }


def concepts(vocabulary):
    return sorted(names(vocabulary).values())


def tree(vocabulary):
    """`dog < animal` for each link."""
    labels = {concept.id: concept.label(vocabulary.language) for concept in vocabulary.concepts}
    return sorted(f"{labels[child]} < {labels[parent]}" for child, parent in vocabulary.broader)

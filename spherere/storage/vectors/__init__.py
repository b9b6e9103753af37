"""Term vectors, from vector files and from Hugging Face models."""

from spherere.storage.vectors.copies import copy_source
from spherere.storage.vectors.lookup import term_vectors, vectors_by_source
from spherere.storage.vectors.records import SavedSource, Source
from spherere.storage.vectors.source import model_sources, resolve_sources

__all__ = [
    "SavedSource",
    "Source",
    "copy_source",
    "model_sources",
    "resolve_sources",
    "term_vectors",
    "vectors_by_source",
]

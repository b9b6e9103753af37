"""Term vectors, from vector files and from Hugging Face models."""

from spherere.storage.vectors.source import (
    Source,
    copy_source,
    model_sources,
    resolve_sources,
    term_vectors,
)

__all__ = ["Source", "copy_source", "model_sources", "resolve_sources", "term_vectors"]

"""Sources of term vectors: vector files and Hugging Face models."""

from spherere.terms.sources.finding import model_sources, probe_sources, resolve_source
from spherere.terms.sources.source import SavedSource, Source, vectors_by_source

__all__ = ["SavedSource", "Source", "model_sources", "probe_sources", "resolve_source", "vectors_by_source"]

"""Finds the source that a name means."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.terms import MASKED_MODEL, TermSettings
from spherere.terms.sources.encoder_source import EncoderSource, saved_revision
from spherere.terms.sources.file_source import FileSource
from spherere.terms.sources.probe_source import ProbeSource
from spherere.terms.sources.source import SavedSource, Source

# Each is asked in turn. The last takes any name, as that of a model on the hub.
KINDS: list[type[Source]] = [FileSource, EncoderSource]


def resolve_source(name: str, settings: TermSettings, cache: Path) -> Source:
    """Convert or download on first use."""
    return next(filter(None, (kind.open(name, settings, cache) for kind in KINDS)))


def probe_sources(settings: TermSettings, cache: Path) -> list[Source]:
    """None, or one. Whoever names the term vectors has chosen what to download, and what a term may cost."""
    name = settings.masked_model or (MASKED_MODEL if settings.vectors == TermSettings().vectors else None)
    return [ProbeSource.asked(name, settings, cache)] if name else []


def held_parts(sources: Sequence[Source]) -> dict[str, Location]:
    """The files that a model must hold for its sources, under their names as its parts."""
    return {
        f"source{at}_{name}": file
        for at, source in enumerate(sources)
        for name, file in source.held().items()
    }


def model_sources(
    saved: Sequence[SavedSource], parts: Mapping[str, Location], settings: TermSettings, cache: Path
) -> list[Source]:
    """A saved model's sources, from its own parts or from where `settings` say that they are now."""
    of_vectors = [before for before in saved if before.pooling != "masks"]
    if len(of_vectors) != len(settings.vectors):
        names = ", ".join(source.name for source in of_vectors)
        raise InputError(f"The model was trained with these vectors, and needs each: {names}.")
    sources = []
    for at, (name, before) in enumerate(zip(settings.vectors, of_vectors, strict=True)):
        prefix = f"source{at}_"
        held = {part.removeprefix(prefix): file for part, file in parts.items() if part.startswith(prefix)}
        source = next(filter(None, (kind.reopen(name, before, held, settings, cache) for kind in KINDS)))
        if not source.is_same(before, cache):
            raise InputError(
                f"{source.name}: these are not the term vectors that the model was trained with. "
                "Give the original ones with --vectors, or train again."
            )
        sources.append(source)
    for before in saved[len(of_vectors) :]:
        name = settings.masked_model or before.name
        sources.append(ProbeSource.asked(name, settings, cache, saved_revision(before)))
        if not sources[-1].is_same(before, cache):
            raise InputError(
                f"{name}: is not the masked model that the model was trained with. "
                "Give the original as terms.masked_model, or train again."
            )
    return sources

"""Finds the vectors that a name means."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spherere.config import Config, Terms
from spherere.errors import InputError
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location, digest
from spherere.storage.vectors import conversion, hub
from spherere.storage.vectors.fingerprints import fingerprints
from spherere.storage.vectors.model_folder import is_model_folder, shaping_files, undeclared_prefix
from spherere.storage.vectors.recognition import format_1_identity, gives_samples
from spherere.storage.vectors.records import Pooling, SavedSource, Source

_LIKE_A_FILE = re.compile(r"^[./~]|://|/.*/|\.(vec|txt|bin|gz|bz2|xz|zip|zst|w2v|emb|tsv|csv)$")


def resolve_sources(config: Config) -> tuple[list[Source], Source | None]:
    """The term vectors' sources, and the pair encoder's if there is one."""
    cache = cache_folder(config.job.cache)
    sources = [resolve_source(name, config.terms, cache) for name in config.terms.vectors]
    # The pair encoder is a bare one, which needs no modules.
    return sources, model_source(config.encoder.model, cache, "mean") if config.encoder.model else None


def model_sources(saved: Sequence[SavedSource], config: Config) -> list[Source]:
    """A saved model's sources, from where `config` says that they are now."""
    if len(saved) != len(config.terms.vectors):
        names = ", ".join(source.name for source in saved)
        raise InputError(f"The model was trained with these vectors, and needs each: {names}.")
    cache = cache_folder(config.job.cache)
    return [
        _found_again(name, source, config.terms, cache)
        for name, source in zip(config.terms.vectors, saved, strict=True)
    ]


def resolve_source(name: str, settings: Terms, cache: Path) -> Source:
    """Convert or download on first use."""
    if _is_file(location := Location.of(name)):
        return conversion.converted(location, settings, cache)
    return model_source(name, cache)


def model_source(name: str, cache: Path, pooling: Pooling = "own", revision: str | None = None) -> Source:
    """A Hugging Face model by its name on the hub, or its folder."""
    folder = Location.of(name)
    if is_model_folder(folder):
        name, revision = str(folder), None
    elif _LIKE_A_FILE.search(name) or folder.exists():
        raise InputError(f"{folder}: no such vector file or model folder.")
    else:
        folder = Location.of(hub.snapshot(name, revision, pooling, cache))
        revision = folder.name
    files = fingerprints(folder, shaping_files(name, folder, pooling), cache)
    prefix = undeclared_prefix(name, folder) if pooling == "own" else ""
    return Source("model", name, revision or digest(files), folder, files, pooling, prefix)


def _found_again(name: str, saved: SavedSource, settings: Terms, cache: Path) -> Source:
    """The vectors that a model was fit to, read in the way that they were then."""
    if source := conversion.kept(name, saved.identity, cache):
        return source
    if _is_file(location := Location.of(name)):
        source = conversion.converted(location, settings, cache, strict=False)
    elif not (source := conversion.kept_unsealed(name, saved.identity, cache)):
        revision = saved.identity if hub.COMMIT.fullmatch(saved.identity) else None
        source = replace(model_source(name, cache, saved.pooling, revision), prefix=saved.prefix)
    if source.identity != saved.identity and not _recognised(source, saved, cache):
        raise InputError(
            f"{source.name}: these are not the term vectors that the model was trained with. "
            "Give the original ones with --vectors, or train again."
        )
    return source


def _recognised(source: Source, saved: SavedSource, cache: Path) -> bool:
    if source.kind != "model" or saved.samples is None:
        return False
    return format_1_identity(source.folder) == saved.identity and gives_samples(source, saved.samples, cache)


def _is_file(location: Location) -> bool:
    return (location.info() or {}).get("type") == "file"

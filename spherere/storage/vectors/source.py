"""Finds the vectors that a name means, and looks terms up in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from spherere.config import Config, Terms
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location, digest
from spherere.storage.vectors import table

_LIKE_A_FILE = re.compile(r"^[./~]|://|/.*/|\.(vec|txt|bin|gz|bz2|xz|zip|zst|w2v|emb|tsv|csv)$")
_MODEL_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


@dataclass(frozen=True)
class Source:
    """A converted vector file or a downloaded model, in a flat folder that tasks can read."""

    kind: Literal["file", "model"]
    name: str
    identity: str  # changes with the content, and with nothing else
    folder: Location = field(compare=False)


def resolve_source(name: str, settings: Terms, cache: Path, identity: str | None = None) -> Source:
    """Convert or download on first use. With `identity`, insist on the vectors a model was fit to."""
    if identity and (cache / "files" / identity / table.INDEX).exists():
        return Source("file", name, identity, Location.of(cache / "files" / identity))
    location = Location.of(name)
    filesystem, path = location.resolve()
    if filesystem.isfile(path):
        folder = table.converted(location, settings, cache / "files")
        source = Source("file", str(location), folder.name, Location.of(folder))
    else:
        source = hub_source(name, identity)
    if identity and source.identity != identity:
        raise InputError(
            f"{source.name}: these are not the term vectors that the model was trained with. "
            "Give the original ones with --vectors, or train again."
        )
    return source


def resolve_sources(config: Config) -> tuple[list[Source], Source | None]:
    """The term vectors' sources, and the pair encoder's if there is one."""
    cache = cache_folder(config.job.cache)
    sources = [resolve_source(name, config.terms, cache) for name in config.terms.vectors]
    return sources, hub_source(config.encoder.model) if config.encoder.model else None


def model_sources(saved: Sequence[tuple[str, str]], config: Config) -> list[Source]:
    """A saved model's sources, from where `config` says that they are now."""
    if len(saved) != len(config.terms.vectors):
        raise InputError(
            f"The model was trained with these vectors, and needs each: {', '.join(dict(saved))}."
        )
    cache = cache_folder(config.job.cache)
    return [
        resolve_source(name, config.terms, cache, identity)
        for name, (_, identity) in zip(config.terms.vectors, saved, strict=True)
    ]


def hub_source(name: str, revision: str | None = None) -> Source:
    """A Hugging Face model by its name on the hub, or its folder."""
    location = Location.of(name)
    if (location / "config.json").exists():
        sizes = {file: (location / file).size() for file in location.names() if file.endswith(".safetensors")}
        if not sizes:
            raise InputError(f"{location}: holds no .safetensors weights.")
        with (location / max(sizes)).open() as weights:
            weights.seek(max(sizes[max(sizes)] - 2**16, 0))
            return Source("model", str(location), digest([sizes, weights.read().hex()]), location)
    if _LIKE_A_FILE.search(name) or location.exists():
        raise InputError(f"{location}: no such vector file or model folder.")
    folder = _download(name, revision)
    return Source("model", name, folder.name, Location.of(folder))


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    try:
        # What is on disk comes first: a scheduled job must not change with the hub's main branch.
        cached = [
            try_to_load_from_cache(name, file, revision=revision)
            for file in ("config.json", "model.safetensors")
        ]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=_MODEL_FILES, ignore_patterns=["*/*"])
        )
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"{name}: is no file here, and no model that could be downloaded ({cause})."
        ) from None
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"{name}: has no safetensors weights, and pickled ones are not loaded.")
    return folder


def copy_source(source: Source, folder: Location) -> Source:
    """The source in another folder, such as one that executors can reach."""
    if not (folder / "_copied").exists():
        for name in source.folder.names():
            if name.endswith((".json", ".txt", ".model", ".safetensors", ".f32")):
                (source.folder / name).copy_to(folder / name)
        (folder / "_copied").write_bytes(b"")
    return replace(source, folder=folder)


def term_vectors(source: Source, terms: Sequence[str], cache: Path, device: str = "cpu") -> Array:
    """(n, d) vectors of normalised terms, with a zero row for a term that has none."""
    if source.kind == "file":
        return table.open_table(source.folder).lookup(terms)
    from spherere.storage.vectors import hub  # loads torch and transformers

    return hub.cached_vectors(source.folder, cache / "models" / f"{source.identity}.sqlite", terms, device)

"""Term vectors from a Hugging Face model, which embeds each term once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache as once
from importlib import metadata
from pathlib import Path
from typing import Self

import numpy as np

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.location import Location, digest
from spherere.terms import TermSettings
from spherere.terms.sources import hub, store
from spherere.terms.sources.fingerprints import fingerprints
from spherere.terms.sources.model_folder import is_model_folder, shaping_files, undeclared_prefix
from spherere.terms.sources.recognition import format_1_identity, gives_samples
from spherere.terms.sources.source import Pooling, SavedSource, Source
lazy from spherere.terms.sources import encoders

_LIKE_A_FILE = re.compile(r"^[./~]|://|/.*/|\.(vec|txt|bin|gz|bz2|xz|zip|zst|w2v|emb|tsv|csv)$")
_RULES = 2  # raised by any change to how a model's vectors are computed, or kept


@dataclass(frozen=True)
class EncoderSource(Source):
    pooling: Pooling = "own"
    prefix: str = ""  # put before each term, for a model whose files declare no prompt

    @classmethod
    def named(cls, name: str, cache: Path, pooling: Pooling = "own", revision: str | None = None) -> Self:
        """By its name on the hub, or its folder."""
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
        return cls(name, revision or digest(files), folder, files, pooling=pooling, prefix=prefix)

    @classmethod
    def open(cls, name: str, settings: TermSettings, cache: Path) -> Self:
        return cls.named(name, cache)

    @classmethod
    def reopen(
        cls, name: str, saved: SavedSource, held: Mapping[str, Location], settings: TermSettings, cache: Path
    ) -> Self:
        return replace(cls.named(name, cache, saved.pooling, saved_revision(saved)), prefix=saved.prefix)

    def saved(self) -> SavedSource:
        return SavedSource(name=self.name, identity=self.identity, pooling=self.pooling, prefix=self.prefix)

    def is_same(self, saved: SavedSource, cache: Path) -> bool:
        if self.identity == saved.identity or saved.samples is None:
            return self.identity == saved.identity
        return format_1_identity(self.folder) == saved.identity and gives_samples(self, saved.samples, cache)

    @property
    def _asking(self) -> str:
        """The text that the model reads beside a term."""
        return self.prefix

    def _encode(self, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
        return encoders.encode(self, self.pooling, self.prefix, terms, cache, device)

    def vectors(self, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
        key = digest([_RULES, _library_versions(), self.files, self.pooling, self._asking])
        file = cache / "models" / f"{key}.sqlite"
        values = store.recall_or_compute(
            file, terms, lambda missing: map(bytes, np.column_stack(self._encode(missing, cache, device)))
        )
        rows = np.frombuffer(values, np.float16).reshape(len(terms), -1)
        return rows[:, :-1].astype(np.float32), rows[:, -1] > 0


def saved_revision(saved: SavedSource) -> str | None:
    return saved.identity if hub.COMMIT.fullmatch(saved.identity) else None


@once
def _library_versions() -> list[str]:
    return [metadata.version(name) for name in ("sentence-transformers", "transformers", "tokenizers")]

"""Term vectors from a word2vec, GloVe or fastText file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.terms import TermSettings
from spherere.terms.sources import conversion
from spherere.terms.sources.source import SavedSource, Source
from spherere.terms.sources.table import open_table


@dataclass(frozen=True)
class FileSource(Source):
    """Its folder holds the file as it was converted."""

    @classmethod
    def open(cls, name: str, settings: TermSettings, cache: Path, *, strict: bool = True) -> Self | None:
        file = Location.of(name)
        if (file.info() or {}).get("type") != "file":
            return None
        return cls(str(file), *conversion.converted(file, settings, cache, strict=strict))

    @classmethod
    def reopen(
        cls, name: str, saved: SavedSource, held: Mapping[str, Location], settings: TermSettings, cache: Path
    ) -> Self | None:
        if kept := conversion.kept(saved.identity, cache):
            return cls(name, *kept)
        if source := cls.open(name, settings, cache, strict=False):
            return source
        unsealed = conversion.kept_unsealed(name, saved.identity, cache)
        return cls(name, *unsealed) if unsealed else None

    def vectors(self, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
        vectors = open_table(self.folder, self.name, self.stamp).lookup(terms)
        return vectors, np.asarray(vectors.any(axis=1))

    def examples(self) -> list[str]:
        return open_table(self.folder, self.name, self.stamp).examples

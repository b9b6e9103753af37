"""What the sources say of some terms, before it is centred and reduced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from spherere.method.arrays import Array
from spherere.method.probes import Answers
from spherere.storage.artifact import Artifact
from spherere.terms.sources import Source, vectors_by_source
from spherere.terms.sources.probe_source import probe_answers


@dataclass(frozen=True)
class RawVectors(Artifact):
    keys: Array
    by_source: Mapping[str, Array]  # under each source's number
    probe: Answers | None = None

    @classmethod
    def of_terms(
        cls, keys: Array, texts: Sequence[str], sources: Sequence[Source], cache: Path, device: str
    ) -> Self:
        vectors = vectors_by_source(sources, texts, cache, device)
        by_source = {str(number): each for number, each in enumerate(vectors)}
        return cls(keys, by_source, probe_answers(sources, texts, cache, device))

    @property
    def vectors(self) -> list[Array]:
        return [self.by_source[name] for name in sorted(self.by_source, key=int)]

    @property
    def sources(self) -> list[Array]:
        """What the space joins. The masks' mean state tells what kind of word a term is."""
        return self.vectors + ([self.probe.states.mean(axis=1, dtype="float32")] if self.probe else [])

"""A source of term vectors: as a job uses it, and as a saved model remembers it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.terms import TermSettings
from spherere.terms.sources.copies import copy_files

# "own" is whatever the model's files prescribe; "mean" is that of the bare encoder's token states;
# "masks" keeps the states of a prompt's masks.
Pooling = Literal["own", "mean", "masks"]


class Samples(BaseModel):
    """A few of a model's terms as it stores them, by which their source can be recognised."""

    terms: tuple[str, ...]
    centre: tuple[float, ...]
    vectors: tuple[tuple[int, ...], ...]
    log_lengths: tuple[float, ...]


class SavedSource(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    identity: str
    pooling: Pooling
    prefix: str
    samples: Samples | None = None  # where the identity is one that fine-tuning leaves alone


@dataclass(frozen=True)
class Source(ABC):
    """Its files lie in a folder that tasks can read. `finding.KINDS` lists the kinds."""

    IS_PROBED: ClassVar[bool] = False  # a masked model gives answers to a prompt, in place of one vector

    name: str
    identity: str  # a hub revision, or a digest of the content
    folder: Location = field(compare=False)
    files: tuple[tuple[str, str], ...]  # the name and fingerprint of each file that shapes the vectors
    stamp: str = field(default="", compare=False)  # changes when the folder's files are made again

    @classmethod
    @abstractmethod
    def open(cls, name: str, settings: TermSettings, cache: Path) -> Self | None:
        """None if the name is not of this kind."""

    @classmethod
    @abstractmethod
    def reopen(
        cls, name: str, saved: SavedSource, held: Mapping[str, Location], settings: TermSettings, cache: Path
    ) -> Self | None:
        """For a saved model, read as it was in training. `held` are the files that `held()` gave."""

    @abstractmethod
    def vectors(self, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
        """(n, d) vectors of normalised terms, and whether it could read each."""

    def ship(self, folder: Location) -> Self:
        """The source in another folder, such as one that executors can reach."""
        return replace(self, folder=folder, stamp=copy_files(self.folder, self.files, folder))

    def held(self) -> Mapping[str, Location]:
        """Safetensors files for the model to hold, if the source cannot be found again elsewhere."""
        return {}

    def saved(self) -> SavedSource:
        return SavedSource(name=self.name, identity=self.identity, pooling="own", prefix="")

    def is_same(self, saved: SavedSource, cache: Path) -> bool:
        return self.identity == saved.identity

    def examples(self) -> list[str]:
        """Some of its words, if it has a list of them, to explain why terms are not found."""
        return []


def vectors_by_source(
    sources: Sequence[Source], terms: Sequence[str], cache: Path, device: str = "cpu"
) -> list[Array]:
    """Each source's vectors, with zero rows for a term that none can read.

    Mean pooling gives a vector for any known token. Models were trained on those vectors, so they
    stand as long as some source can read the term.
    """
    found = [source.vectors(terms, cache, device) for source in sources if not source.IS_PROBED]
    unreadable = ~np.any([readable for _, readable in found], axis=0)
    for vectors, _ in found:
        vectors[unreadable] = 0
    return [vectors for vectors, _ in found]

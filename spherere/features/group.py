"""What a group of features is. Each module of this package holds one, as its class `Group`."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.artifact import Artifact
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Terms

# Whose own labelled pairs a column tells of. It is zero when that term is unseen.
NEITHER, SUBJECT, OBJECT, BOTH = range(4)
TEXT = 4  # it tells of the corpus, and is zero when that lacks a term
# Saved models hold these numbers, and some hold an 8 that nothing reads.
MEETING = 16  # it is zero just when no sentence holds both terms


class Columns(NamedTuple):
    name: str
    values: Array  # (n, width)
    needs: int = NEITHER


@dataclass
class FeatureGroup(ABC):
    """Made once for the terms of many pairs, so it may keep what depends on one term."""

    # A group that reads the TermGraph is given one without the pairs that it is asked about.
    READS: ClassVar[tuple[type[Artifact], ...]] = ()

    knowledge: Knowledge
    terms: Terms

    @abstractmethod
    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        """For the prior. `subjects` and `objects` are places among `terms`."""

    def screen_columns(
        self, subjects: Array, objects: Array, known: Array, unrelated: int
    ) -> Iterator[Columns]:
        """The few that are cheap enough for every pair. `known` is (n, 2): whose own edges may be read."""
        return iter(())


def group_named(name: str) -> type[FeatureGroup]:
    group: type[FeatureGroup] = importlib.import_module(f"{__package__}.{name}").Group
    return group


def log_count(counts: Array) -> Array:
    """NumPy's log is vectorised, and its log1p is not."""
    return np.log(counts + 1)

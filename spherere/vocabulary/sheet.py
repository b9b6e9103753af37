"""Known relations as numbers, and what they say about any pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.terms import find
from spherere.vocabulary.directions import Directions


@dataclass(frozen=True)
class Sheet:
    terms: list[str]
    keys: Array
    edges: Array  # (n, 3): subject, object and relation, of the related pairs only
    directions: Directions

    @cached_property
    def _listed(self) -> tuple[Array, Array]:
        mirrored = self.edges[self.directions.of("symmetric")[self.edges[:, 2]]][:, [1, 0, 2]]
        edges = np.concatenate([self.edges, mirrored]).astype(np.int64)
        codes = (edges[:, 0] * len(self.terms) + edges[:, 1]) * len(self.directions.directions) + edges[:, 2]
        return np.unique(codes), np.unique(codes // len(self.directions.directions))

    def holds(self, subjects: Array, objects: Array, relations: Array | None = None) -> Array:
        """Whether each pair is listed with that relation, or with any."""
        codes = subjects.astype(np.int64) * len(self.terms) + objects
        if relations is None:
            return find(self._listed[1], codes) >= 0
        return find(self._listed[0], codes * len(self.directions.directions) + relations) >= 0

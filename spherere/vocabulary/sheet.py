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
    edges: Array  # (n, 3): subject, object and relation, of the related pairs only
    directions: Directions

    @cached_property
    def _listed(self) -> Array:
        mirrored = self.edges[self.directions.of("symmetric")[self.edges[:, 2]]][:, [1, 0, 2]]
        edges = np.concatenate([self.edges, mirrored]).astype(np.int64)
        return np.unique(edges[:, 0] * len(self.terms) + edges[:, 1])

    def holds(self, subjects: Array, objects: Array) -> Array:
        """Whether each pair is listed with any relation."""
        return find(self._listed, subjects.astype(np.int64) * len(self.terms) + objects) >= 0

"""How near two terms' vectors are, and how near that is for each of them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from spherere.features.group import Columns, FeatureGroup, log_count
from spherere.method.arrays import Array
from spherere.method.neighbours import count_above, part_cosines
from spherere.method.space import SKETCH
from spherere.terms.artifacts import TermSpace

_ROUNDING = 0.005  # of a cosine between int8 vectors


class Group(FeatureGroup):
    READS = (TermSpace,)

    @cached_property
    def _crowding(self) -> Array:
        top, spread = self.terms.read("top_cosines"), self.terms.read("cosine_moments")[:, 1]
        return np.column_stack(
            [top[:, 0], top[:, :10].mean(axis=1), top[:, -1], spread, self.terms.read("log_lengths")]
        )

    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        read, bounds = self.terms.read, self.knowledge.source_bounds
        cosine = part_cosines(read("vectors"), np.array([0, read("vectors").shape[1]]), subjects, objects)
        yield Columns("cosine", cosine)
        yield Columns("cosine in each source", part_cosines(read("sources"), bounds, subjects, objects))
        for side, rows in (("subject", subjects), ("object", objects)):
            mean, spread = np.hsplit(read("cosine_moments").take(rows, axis=0), 2)
            nearer = count_above(read("top_cosines"), rows, cosine[:, 0] + _ROUNDING)
            yield Columns(f"cosine among the {side}'s", (cosine - mean) / np.maximum(spread, 0.01))
            yield Columns(f"terms nearer to the {side}", log_count(nearer))
            yield Columns(f"crowding of the {side}", self._crowding.take(rows, axis=0))

    def screen_columns(
        self, subjects: Array, objects: Array, known: Array, unrelated: int
    ) -> Iterator[Columns]:
        yield Columns(
            "cosine", part_cosines(self.terms.read("sketches"), np.array([0, SKETCH]), subjects, objects)
        )

"""How well each term fills the masks of a prompt about the other."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from spherere.features.group import Columns, FeatureGroup
from spherere.method.arrays import Array
from spherere.method.probes import Probed, pair_columns
from spherere.terms.artifacts import TermSpace


class Group(FeatureGroup):
    """It has no columns in a model that asks no masked model."""

    READS = (TermSpace,)

    @cached_property
    def _probed(self) -> Probed:
        read = self.terms.read
        return Probed(
            read("probe.directions"), read("probe.lengths"), read("probe.usual"), read("probe.split")
        )

    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        if not self.knowledge.is_probed:
            return
        probed = self._probed
        yield from (Columns(*named) for named in pair_columns(probed, subjects, objects))
        for side, rows in (("subject", subjects), ("object", objects)):
            own = [probed.lengths[rows, :-1], probed.usual[rows], probed.split[rows]]
            yield Columns(f"the {side} alone", np.hstack(own))

"""What the labelled pairs of the two terms' neighbours say."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from spherere.features.group import OBJECT, SUBJECT, Columns, FeatureGroup
from spherere.method import evidence
from spherere.method.arrays import Array
from spherere.terms.artifacts import TermGraph


class Group(FeatureGroup):
    READS = (TermGraph,)

    @cached_property
    def _shares(self) -> Array:
        read = self.terms.read
        return evidence.near_term_shares(*self.knowledge.reference_shares, read("near"), read("near_weights"))

    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        nodes, kinds = self.terms.read("nodes"), self.knowledge.kinds
        voters = self.knowledge.graph, self.terms.read("near"), self.terms.read("near_weights")
        yield Columns("kinds near the subject", self._shares.take(subjects, axis=0))
        yield Columns("kinds near the object", self._shares.take(objects, axis=0))
        to_object = evidence.near_term_votes(*voters, subjects, nodes[objects], kinds)
        to_subject = evidence.near_term_votes(*voters, objects, nodes[subjects], kinds)
        yield Columns("near the subject, to the object", np.sqrt(to_object), OBJECT)
        yield Columns("near the object, to the subject", np.sqrt(to_subject), SUBJECT)
        yield Columns(
            "near both", np.sqrt(evidence.near_pair_votes(*voters, nodes, subjects, objects, kinds))
        )

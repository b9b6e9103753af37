"""What the two terms' own labelled pairs say. The pair's own label is never among it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spherere.features.group import BOTH, OBJECT, SUBJECT, Columns, FeatureGroup, log_count
from spherere.method import evidence
from spherere.method.arrays import Array
from spherere.terms.artifacts import TermGraph


class _Side(NamedTuple):
    name: str
    needs: int
    counts: Array  # of its edges, by kind
    likeness: Array  # of the other term to its partners


class Group(FeatureGroup):
    READS = (TermGraph,)

    def columns(self, subjects: Array, objects: Array) -> Iterator[Columns]:
        kinds, nodes = self.knowledge.kinds, self.terms.read("nodes")
        reverse, sides = self._edges(
            subjects, objects, np.ones((len(subjects), 2), bool), np.ones(kinds, bool)
        )
        for name, needs, counts, likeness in sides:
            total = counts @ np.ones((kinds, 1), np.float32)
            yield Columns(f"{name}'s edges by kind", log_count(counts), needs)
            yield Columns(f"{name}'s kinds", counts > 0, needs)
            yield Columns(f"{name}'s shares of kinds", counts / np.maximum(total, 1), needs)
            yield Columns(f"{name} has edges", total > 0, needs)
            yield Columns(f"{name}'s edges", log_count(total), needs)
            yield Columns(f"likeness to the {name}'s partners", likeness, needs)
        yield Columns("reverse pair's label", reverse, BOTH)
        paths = evidence.path_counts(
            self.knowledge.graph, nodes[subjects], nodes[objects], self.knowledge.path_columns
        )
        yield Columns("two-step paths", log_count(paths), BOTH)

    def screen_columns(
        self, subjects: Array, objects: Array, known: Array, unrelated: int
    ) -> Iterator[Columns]:
        kinds, nodes = self.knowledge.kinds, self.terms.read("nodes")
        reverse, sides = self._edges(subjects, objects, known, np.arange(kinds) % (kinds // 2) != unrelated)
        yield Columns("reverse pair's label", reverse * known.all(axis=1, keepdims=True), BOTH)
        x, y = np.where(known[:, 0], nodes[subjects], -1), np.where(known[:, 1], nodes[objects], -1)
        by_step_alone = np.full((kinds, kinds), -1, np.int32)
        yield Columns(
            "two-step paths", log_count(evidence.path_counts(self.knowledge.graph, x, y, by_step_alone)), BOTH
        )
        for name, needs, counts, likeness in sides:
            yield Columns(f"{name}'s edges by kind", log_count(counts), needs)
            yield Columns(f"likeness to the {name}'s partners", likeness, needs)

    def _edges(
        self, subjects: Array, objects: Array, known: Array, compared: Array
    ) -> tuple[Array, list[_Side]]:
        """The reverse pair's labels, and each term's edges. Only partners of the `compared` kinds count."""
        graph, kinds, nodes = self.knowledge.graph, self.knowledge.kinds, self.terms.read("nodes")
        direct, reverse = np.hsplit(evidence.edges_between(graph, nodes[subjects], nodes[objects], kinds), 2)
        leaving, entering, sides = slice(kinds // 2), slice(kinds // 2, None), []
        for name, needs, own, other, is_known, own_edge in (
            ("subject", SUBJECT, subjects, objects, known[:, 0], leaving),
            ("object", OBJECT, objects, subjects, known[:, 1], entering),
        ):
            read = np.where(is_known, nodes[own], -1)
            counts = evidence.edge_counts(graph, read, kinds)
            counts[:, own_edge] -= direct * is_known[:, None]
            sketches = self.terms.read("sketches").take(other, axis=0)
            partners = self.knowledge.node_sketches
            likeness = evidence.partner_likeness(graph, partners, read, nodes[other], sketches, compared)
            sides.append(_Side(name, needs, counts, likeness))
        return reverse, sides

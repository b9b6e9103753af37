"""What a model holds of its terms, beside their table."""

from dataclasses import dataclass

from spherere.method.adjacency import Graph
from spherere.method.arrays import Array
from spherere.method.space import Space
from spherere.storage.artifact import Artifact, unprefixed


@dataclass(frozen=True)
class TermSpace(Artifact):
    PART = "space"

    space: Space = unprefixed()
    probe_centre: Array | None = None


@dataclass(frozen=True)
class TermGraph(Artifact):
    """The labelled terms are its nodes, numbered in order of their keys."""

    PART = "graph"

    keys: Array
    node_vectors: Array
    node_sketches: Array
    reference: Array  # the nodes that can be a term's neighbours
    path_columns: Array
    graph: Graph = unprefixed()

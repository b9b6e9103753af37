"""How the label graph is laid out. It stands apart from the kernels, which are slow to import."""

from typing import NamedTuple

from spherere.method.arrays import Array


class Graph(NamedTuple):
    """Three adjacency lists in CSR form, each indexed by term."""

    edge_starts: Array
    edge_terms: Array  # sorted within a term, so that two lists can be intersected
    edge_kinds: Array
    example_starts: Array  # a bounded sample of each term's edges, which keeps hubs cheap
    example_terms: Array  # kind after kind, as in the counts
    count_starts: Array  # a term's number of edges per kind
    count_kinds: Array
    count_values: Array
    edge_filter: Array  # a bit per hash of two terms: most pairs have no edge, and need no search

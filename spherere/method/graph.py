"""The labelled pairs as a typed graph over terms, laid out for `evidence`.

An edge's *kind* is its relation m when it leaves a term and |R| + m when it enters one.
"""

import numpy as np
import scipy.sparse
from numba import njit

from spherere.method.adjacency import Graph
from spherere.method.arrays import Array, rank_in_group, scramble

EXAMPLES_PER_KIND = 48
MAX_PATH_COLUMNS = 196


@njit(cache=True)
def filter_bit(first: int, second: int, filter_bytes: int) -> int:
    """The same in either order. `filter_bytes` is a power of two."""
    both = np.uint64(min(first, second)) * np.uint64(0x9E3779B97F4A7C15) ^ np.uint64(max(first, second))
    return int(np.int64(both * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(28))) & (8 * filter_bytes - 1)


@njit(cache=True)
def _edge_filter(sources: Array, targets: Array, size: int) -> Array:
    bits = np.zeros(size, np.uint8)
    for edge in range(len(sources)):
        bit = filter_bit(sources[edge], targets[edge], size)
        bits[bit >> 3] |= 1 << (bit & 7)
    return bits


def build_graph(edges: Array, terms: int, relations: int) -> Graph:
    """Index (n, 3) rows of subject, object and relation. A repeated row counts once."""
    kinds = 2 * relations
    subject, object_, relation = edges.astype(np.int64).T
    leaving = (subject * terms + object_) * kinds + relation
    entering = (object_ * terms + subject) * kinds + relations + relation
    codes = np.sort(np.concatenate([leaving, entering]))
    codes = codes[np.diff(codes, prepend=-1) > 0]
    source, target, kind = codes // kinds // terms, codes // kinds % terms, codes % kinds
    lists = source * kinds + kind
    sampled = np.flatnonzero(rank_in_group(lists, scramble(codes.astype(np.uint64), 0)) < EXAMPLES_PER_KIND)
    sampled = sampled[np.argsort(lists[sampled], kind="stable")]
    counts = scipy.sparse.csr_array((np.ones(len(kind), np.float32), (source, kind)), (terms, kinds))
    bounds = np.arange(terms + 1)
    return Graph(
        np.searchsorted(source, bounds),
        target.astype(np.int32),
        kind.astype(np.int16),
        np.searchsorted(source[sampled], bounds),
        target[sampled].astype(np.uint32),  # Numba checks a signed index for wrapping round
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.int16),
        counts.data,
        _edge_filter(subject, object_, 1 << (2 * len(edges)).bit_length()),
    )


def choose_path_columns(graph: Graph, relations: int) -> Array:
    """Give a feature column to the commonest kinds of two-step path; -1 marks the rest.

    Fifty relations make 10,000 kinds of path, most of which never occur.
    """
    kinds = 2 * relations
    counts = scipy.sparse.csr_array(
        (np.sqrt(graph.count_values), graph.count_kinds, graph.count_starts),
        (len(graph.count_starts) - 1, kinds),
    )
    # A path's kinds are read from its two ends, so the middle term sees both reversed.
    through_middle = np.roll((counts.T @ counts).toarray(), relations, axis=(0, 1)).ravel()
    commonest = np.argsort(-through_middle, kind="stable")[:MAX_PATH_COLUMNS]
    columns = np.full(kinds * kinds, -1, np.int32)
    columns[commonest] = np.arange(len(commonest))
    return columns.reshape(kinds, kinds)

"""What the labelled pairs say about a pair (x, y), as counts and similarities.

Terms are the graph's nodes, or -1 where training never saw them. The edge x → y itself is never
evidence, so a pair that training lists is judged as its held-out pairs were.
"""

import numpy as np
from numba import njit

from spherere.method.arrays import Array
from spherere.method.graph import Graph, filter_bit
from spherere.method.neighbours import cosine

VOTING_TERMS = 8


@njit(cache=True)
def _gallop(terms: Array, start: int, stop: int, wanted: int) -> int:
    """The first place in sorted terms[start:stop] that holds `wanted` or more."""
    step = 1
    while start + step < stop and terms[start + step] < wanted:
        start += step
        step *= 2
    stop = min(stop, start + step)
    while start < stop:
        middle = (start + stop) // 2
        if terms[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start


@njit(cache=True)
def _may_join(edge_filter: Array, source: int, target: int) -> bool:
    bit = filter_bit(source, target, len(edge_filter))
    return bool(edge_filter[bit >> 3] >> (bit & 7) & 1)


@njit(cache=True)
def _add_edges(graph: Graph, source: int, target: int, weight: float, by_kind: Array) -> None:
    stop = graph.edge_starts[source + 1]
    place = _gallop(graph.edge_terms, graph.edge_starts[source], stop, target)
    while place < stop and graph.edge_terms[place] == target:
        by_kind[graph.edge_kinds[place]] += weight
        place += 1


@njit(cache=True)
def edges_between(graph: Graph, subjects: Array, objects: Array, kinds: int) -> Array:
    """(n, kinds): the edges that join each pair, in either direction."""
    found, edge_filter = np.zeros((len(subjects), kinds), np.float32), graph.edge_filter
    for row in range(len(subjects)):
        if subjects[row] >= 0 and objects[row] >= 0 and _may_join(edge_filter, subjects[row], objects[row]):
            _add_edges(graph, subjects[row], objects[row], 1.0, found[row])
    return found


@njit(cache=True)
def edge_counts(graph: Graph, terms: Array, kinds: int) -> Array:
    """(n, kinds): each term's number of edges per relation and direction."""
    counts = np.zeros((len(terms), kinds), np.float32)
    for row, term in enumerate(terms):
        if term >= 0:
            for place in range(graph.count_starts[term], graph.count_starts[term + 1]):
                counts[row, graph.count_kinds[place]] = graph.count_values[place]
    return counts


@njit(cache=True)
def path_counts(graph: Graph, subjects: Array, objects: Array, columns: Array) -> Array:
    """Count the paths x - z - y: by the kinds of both steps, then by each step's alone.

    It walks the shorter adjacency list and gallops through the longer, so a hub costs a logarithm.
    """
    kinds, joint = len(columns), columns.max() + 1
    starts, terms, edge_filter = graph.edge_starts, graph.edge_terms, graph.edge_filter
    counts = np.zeros((len(subjects), joint + 2 * kinds), np.float32)
    for row in range(len(subjects)):
        x, y = subjects[row], objects[row]
        if x < 0 or y < 0:
            continue
        from_subject = starts[x + 1] - starts[x] <= starts[y + 1] - starts[y]
        short, long = (x, y) if from_subject else (y, x)
        place, stop = starts[long], starts[long + 1]
        for edge in range(starts[short], starts[short + 1]):
            middle = terms[edge]
            if not _may_join(edge_filter, middle, long) or middle in (x, y):
                continue
            place = match = _gallop(terms, place, stop, middle)
            while match < stop and terms[match] == middle:
                first, second = graph.edge_kinds[edge], graph.edge_kinds[match]
                if not from_subject:
                    first, second = second, first
                if columns[first, second] >= 0:
                    counts[row, columns[first, second]] += 1
                counts[row, joint + first] += 1
                counts[row, joint + kinds + second] += 1
                match += 1
    return counts


@njit(cache=True, fastmath=True)
def partner_likeness(
    graph: Graph, node_vectors: Array, terms: Array, others: Array, other_vectors: Array, kinds: int
) -> Array:
    """(n, 2·kinds): the best and the mean cosine of the other term to a term's known partners.

    If (guitar, oboe) is a co-hyponym pair and flute is like oboe, that speaks for (guitar, flute).
    """
    likeness = np.zeros((len(terms), 2 * kinds), np.float32)
    partners = np.zeros(kinds, np.float32)
    starts, examples, example_kinds = graph.example_starts, graph.example_terms, graph.example_kinds
    for row in range(len(terms)):
        if terms[row] < 0:
            continue
        partners[:] = 0
        for place in range(starts[terms[row]], starts[terms[row] + 1]):
            partner, kind = examples[place], example_kinds[place]
            if partner == others[row]:
                continue
            like = cosine(node_vectors, partner, other_vectors, row, 0, node_vectors.shape[1])
            likeness[row, kind] = max(likeness[row, kind], like)
            likeness[row, kinds + kind] += like
            partners[kind] += 1
        for kind in range(kinds):
            likeness[row, kinds + kind] /= max(partners[kind], 1)
    return likeness


@njit(cache=True)
def near_term_shares(graph: Graph, near: Array, weights: Array, kinds: int) -> Array:
    """(n, kinds): how the edges of a term's near terms divide among the kinds."""
    shares = np.zeros((len(near), kinds), np.float32)
    starts, count_kinds, counts = graph.count_starts, graph.count_kinds, graph.count_values
    degrees = graph.edge_starts
    for row in range(len(near)):
        for column in range(near.shape[1]):
            term = near[row, column]
            scale = weights[row, column] / np.float32(degrees[term + 1] - degrees[term] + 1)
            for place in range(starts[term], starts[term + 1]):
                shares[row, count_kinds[place]] += scale * counts[place]
    return shares


@njit(cache=True)
def near_term_votes(
    graph: Graph, near: Array, weights: Array, rows: Array, others: Array, kinds: int
) -> Array:
    """(n, kinds): votes of the labelled pairs (x', y) with x' near x. The x are `rows` of `near`."""
    votes, edge_filter = np.zeros((len(others), kinds), np.float32), graph.edge_filter
    for pair in range(len(others)):
        row, other = rows[pair], others[pair]
        for column in range(near.shape[1] if other >= 0 else 0):
            if _may_join(edge_filter, near[row, column], other):
                _add_edges(graph, near[row, column], other, weights[row, column], votes[pair])
    return votes


@njit(cache=True)
def near_pair_votes(
    graph: Graph, near: Array, weights: Array, nodes: Array, subjects: Array, objects: Array, kinds: int
) -> Array:
    """(n, kinds): votes of the labelled pairs (x', y') with x' near x and y' near y."""
    votes, edge_filter = np.zeros((len(subjects), kinds), np.float32), graph.edge_filter
    voters = min(VOTING_TERMS, near.shape[1])
    for pair in range(len(votes)):
        x, y = subjects[pair], objects[pair]
        for i in range(voters):
            for j in range(voters):
                if (
                    _may_join(edge_filter, near[x, i], near[y, j])
                    and near[x, i] != nodes[y]
                    and near[y, j] != nodes[x]
                ):
                    _add_edges(graph, near[x, i], near[y, j], weights[x, i] * weights[y, j], votes[pair])
    return votes

"""What the labelled pairs say about a pair (x, y), as counts and similarities.

Terms are the graph's nodes, or -1 where training never saw them. The edge x → y itself is never
evidence, so a pair that training lists is judged as its held-out pairs were.
"""

import numpy as np
from numba import njit

from spherere.method.arrays import Array
from spherere.method.graph import Graph
from spherere.method.neighbours import cosine

VOTING_TERMS = 8


@njit(cache=True, inline="always")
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


@njit(cache=True, inline="always")
def _add_edges(graph: Graph, source: int, target: int, weight: float, by_kind: Array) -> None:
    stop = graph.edge_starts[source + 1]
    place = _gallop(graph.edge_terms, graph.edge_starts[source], stop, target)
    while place < stop and graph.edge_terms[place] == target:
        by_kind[graph.edge_kinds[place]] += weight
        place += 1


@njit(cache=True)
def edges_between(graph: Graph, subjects: Array, objects: Array, kinds: int) -> Array:
    """(n, kinds): the edges that join each pair, in either direction."""
    found = np.zeros((len(subjects), kinds), np.float32)
    for row in range(len(subjects)):
        if subjects[row] >= 0 and objects[row] >= 0:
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
    starts, terms = graph.edge_starts, graph.edge_terms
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
            if middle in (x, y):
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
    for row, term in enumerate(terms):
        if term < 0:
            continue
        partners[:] = 0
        for place in range(graph.example_starts[term], graph.example_starts[term + 1]):
            partner, kind = graph.example_terms[place], graph.example_kinds[place]
            if partner == others[row]:
                continue
            like = cosine(node_vectors[partner], other_vectors[row])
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
    for row in range(len(near)):
        for column, term in enumerate(near[row]):
            start, stop = graph.count_starts[term], graph.count_starts[term + 1]
            scale = weights[row, column] / (graph.count_values[start:stop].sum() + 1)
            for place in range(start, stop):
                shares[row, graph.count_kinds[place]] += scale * graph.count_values[place]
    return shares


@njit(cache=True)
def near_term_votes(graph: Graph, near: Array, weights: Array, others: Array, kinds: int) -> Array:
    """(n, kinds): votes of the labelled pairs (x', y) with x' near x."""
    votes = np.zeros((len(others), kinds), np.float32)
    for row, other in enumerate(others):
        if other >= 0:
            for column, term in enumerate(near[row]):
                _add_edges(graph, term, other, weights[row, column], votes[row])
    return votes


@njit(cache=True)
def near_pair_votes(
    graph: Graph,
    pairs: tuple[Array, Array],
    near: tuple[Array, Array],
    weights: tuple[Array, Array],
    kinds: int,
) -> Array:
    """(n, kinds): votes of the labelled pairs (x', y') with x' near x and y' near y."""
    votes = np.zeros((len(pairs[0]), kinds), np.float32)
    for row in range(len(votes)):
        for i, near_subject in enumerate(near[0][row, :VOTING_TERMS]):
            for j, near_object in enumerate(near[1][row, :VOTING_TERMS]):
                if near_subject != pairs[1][row] and near_object != pairs[0][row]:
                    weight = weights[0][row, i] * weights[1][row, j]
                    _add_edges(graph, near_subject, near_object, weight, votes[row])
    return votes

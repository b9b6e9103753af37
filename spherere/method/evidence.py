"""What the labelled pairs say about a pair (x, y), as counts and similarities.

Terms are the graph's nodes, or -1 where training never saw them. The edge x → y itself is never
evidence, so a pair that training lists is judged as its held-out pairs were.
"""

import numpy as np
from numba import njit

from spherere.method.adjacency import Graph
from spherere.method.arrays import Array
from spherere.method.graph import EXAMPLES_PER_KIND, filter_bit
from spherere.method.neighbours import product
from spherere.method.space import SCALE, SKETCH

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
def edge_sides(graph: Graph, terms: Array, kinds: int) -> Array:
    """(2, n): whether each term is the subject of a labelled pair, and whether the object of one."""
    sides, starts = np.zeros((2, len(terms)), np.bool_), graph.count_starts
    for row, term in enumerate(terms):
        if term >= 0 and starts[term] < starts[term + 1]:
            sides[0, row] = graph.count_kinds[starts[term]] < kinds // 2
            sides[1, row] = graph.count_kinds[starts[term + 1] - 1] >= kinds // 2
    return sides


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
    graph: Graph, node_sketches: Array, terms: Array, others: Array, other_sketches: Array, wanted: Array
) -> Array:
    """(n, 2·kinds): the best and the mean cosine of the other term to a term's known partners.

    If (guitar, oboe) is a co-hyponym pair and flute is like oboe, that speaks for (guitar, flute).
    Kinds that are not `wanted` are left at zero.
    """
    kinds, examples = len(wanted), graph.example_terms
    starts, count_kinds, counts = graph.count_starts, graph.count_kinds, graph.count_values
    likeness = np.zeros((len(terms), 2 * kinds), np.float32)
    for row in range(len(terms)):
        term, other = terms[row], others[row]
        if term < 0:
            continue
        stop = graph.example_starts[term]
        for entry in range(starts[term], starts[term + 1]):
            kind, start = count_kinds[entry], stop
            stop += min(int(counts[entry]), EXAMPLES_PER_KIND)
            best = total = partners = 0
            for place in range(np.uint64(start), np.uint64(stop if wanted[kind] else start)):
                if examples[place] != other:
                    like = int(product(node_sketches, examples[place], other_sketches, row, 0, SKETCH))
                    best, total, partners = max(best, like), total + like, partners + 1
            likeness[row, kind] = best / SCALE**2
            likeness[row, kinds + kind] = total / (max(partners, 1) * SCALE**2)
    return likeness


@njit(cache=True, fastmath=True)
def near_term_shares(shares: Array, places: Array, near: Array, weights: Array) -> Array:
    """(n, kinds): the weighted sum of the near terms' `shares`, in which a node's row is its place."""
    summed = np.zeros((len(near), shares.shape[1]), np.float32)
    for row in range(len(near)):
        for column in range(near.shape[1]):
            place, weight = np.uint64(places[near[row, column]]), weights[row, column]
            for kind in range(shares.shape[1]):
                summed[row, kind] += weight * shares[place, kind]
    return summed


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
                # Read from y's end, whose list stays in the cache, and turned round below.
                _add_edges(graph, other, near[row, column], weights[row, column], votes[pair])
    return np.hstack((votes[:, kinds // 2 :], votes[:, : kinds // 2]))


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

"""Proposes the known terms that a new term may be related to, without looking at all pairs.

A term's parent is often not among its nearest terms, but is their parent. So the nearest terms and
the term's own head words vote for themselves, their synonyms and their ancestors.
"""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from spherere.errors import missing_extra
from spherere.method.arrays import Array, rank_in_group, scramble, unit
from spherere.vocabulary.sheet import Sheet

TERM_FOLDS = 5
NEIGHBOURS = 48
_EXACT_SEARCH_TERMS = 20_000
_SHARPNESS = 6
# The voters' columns, and how much each counts toward being proposed.
VOTES = {
    "near": 1.0,
    "near, its synonym": 0.6,
    "near, its parent": 1.2,
    "near, its grandparent": 0.3,
    "near, its child": 0.15,
    "head": 1.0,
    "head, its synonym": 0.5,
    "head, its parent": 0.15,
    "same head, its parent": 0.5,
    "extension": 0.25,
    "nearest, its parent": 0.0,
    "nearest, its synonym": 0.0,
}


class Candidates(NamedTuple):
    terms: Array  # (n,) places among the new terms
    nodes: Array  # (n,) known terms
    votes: Array  # (n, len(VOTES))
    ranks: Array
    neighbours: Array  # (new terms, NEIGHBOURS), nearest first


def term_folds(keys: Array, seed: int) -> Array:
    """Known terms are hidden a fifth at a time, to stand in for new ones."""
    return scramble(keys, 2000 + seed) % TERM_FOLDS


def _heads(term: str) -> list[str]:
    """A term's shorter endings and beginnings, longest first: either may be its head."""
    words = term.casefold().replace("-", " ").split()
    if len(words) == 1:  # a closed compound, or a script without spaces
        return [words[0][start:] for start in range(1, min(len(words[0]) - 3 * term.isascii(), 20))]
    spans = (span for size in range(min(len(words) - 1, 4), 0, -1) for span in (words[-size:], words[:size]))
    return [" ".join(span) for span in spans]


def _last_word(term: str) -> str:
    return ["", *term.casefold().replace("-", " ").split()][-1]


def _searcher(known: Array) -> Callable[[Array, int], tuple[Array, Array]]:
    """Gives each vector's highest products with `known`, and their rows."""
    # On macOS, FAISS and torch each bring an OpenMP library, and the two crash in one process.
    if len(known) <= _EXACT_SEARCH_TERMS or sys.platform == "darwin":
        from spherere.method.neighbours import nearest_rows  # loads torch

        return lambda vectors, count: nearest_rows(vectors, known, np.full(len(vectors), -1), count)[:2]
    try:
        import faiss
    except ImportError:
        raise missing_extra(f"Discovery among over {_EXACT_SEARCH_TERMS:,} terms", "thesaurus") from None
    index = faiss.index_factory(
        known.shape[1], f"IVF{int(len(known) ** 0.5)},Flat", faiss.METRIC_INNER_PRODUCT
    )
    index.train(known)
    index.add(known)
    faiss.extract_index_ivf(index).nprobe = 16
    return index.search


class Proposer:
    def __init__(self, sheet: Sheet, vectors: Array) -> None:
        self.size = len(sheet.terms)
        self.nodes = np.unique(sheet.edges[:, :2])
        self.search = _searcher(unit(vectors[self.nodes]))
        self.by_text: dict[str, list[int]] = {}
        self.by_head: dict[str, list[int]] = {}
        self.by_last_word: dict[str, list[int]] = {}
        for node in self.nodes.tolist():
            term = sheet.terms[node]
            self.by_text.setdefault(term.casefold().replace("-", " "), []).append(node)
            self.by_last_word.setdefault(_last_word(term), []).append(node)
            for head in _heads(term):
                self.by_head.setdefault(head, []).append(node)
        symmetric = sheet.directions.of("symmetric")
        undirected = sheet.edges[symmetric[sheet.edges[:, 2]], :2]
        # A relation of undeclared direction is followed as it is written.
        directed = sheet.directions.of("narrow_first") | sheet.directions.of("broad_first")
        upward = np.concatenate(
            [
                sheet.directions.upward(sheet.edges),
                sheet.edges[~(symmetric | directed)[sheet.edges[:, 2]], :2],
            ]
        )
        self.same = self._links(np.concatenate([undirected, undirected[:, ::-1]]))
        self.up, self.down = self._links(upward), self._links(upward[:, ::-1])

    def _links(self, pairs: Array) -> scipy.sparse.csr_array:
        """At most 30 links a term, so that a hub does not flood its neighbours' candidates."""
        pairs = np.unique(pairs, axis=0)
        pairs = pairs[rank_in_group(pairs[:, 0], scramble(pairs[:, 1].astype(np.uint64), 0)) < 30]
        return scipy.sparse.csr_array((np.ones(len(pairs), np.float32), pairs.T), (self.size, self.size))

    def _matches(self, found: Sequence[Sequence[tuple[int, float]]]) -> scipy.sparse.csr_array:
        entries = np.array([(row, *entry) for row, entries in enumerate(found) for entry in entries]).reshape(
            -1, 3
        )
        return scipy.sparse.csr_array(
            (entries[:, 2], entries[:, :2].T.astype(int)), (len(found), self.size), np.float32
        )

    def propose(self, terms: Sequence[str], vectors: Array, own_nodes: Array, count: int) -> Candidates:
        """`own_nodes` is each term's place in the sheet, or -1: no term is proposed to itself."""
        cosines, places = self.search(unit(vectors), min(NEIGHBOURS, len(self.nodes)))
        neighbours = self.nodes[places]
        weights = (
            np.exp(_SHARPNESS * (cosines.clip(-1, 1) - 1))
            * (places >= 0)
            * (neighbours != own_nodes[:, None])
        )
        weights /= weights.sum(axis=1, keepdims=True) + 0.05
        rows, shape = np.arange(len(terms)).repeat(places.shape[1]), (len(terms), self.size)
        near = scipy.sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), shape)
        nearest = scipy.sparse.csr_array(
            (cosines[:, 0].clip(0), (np.arange(len(terms)), neighbours[:, 0])), shape
        )

        def shared(nodes: list[int]) -> list[tuple[int, float]]:
            return [(node, 1 / (min(len(nodes), 50) + 0.5)) for node in nodes[:50]]

        known_heads = (
            [node for head in _heads(term) for node in self.by_text.get(head, [])] for term in terms
        )
        head = self._matches(
            [[(node, 1 / (place + 1)) for place, node in enumerate(nodes)] for nodes in known_heads]
        )
        same_head = self._matches([shared(self.by_last_word.get(_last_word(term), [])) for term in terms])
        extension = self._matches(
            [[(node, 1) for node in self.by_head.get(term.casefold(), [])[:15]] for term in terms]
        )
        parents = near @ self.up
        votes = [
            near, near @ self.same, parents, parents @ self.up, near @ self.down, head, head @ self.same,
            head @ self.up, same_head @ self.up, extension, nearest @ self.up, nearest @ self.same,
        ]  # fmt: skip
        weighted = [weight * vote.sqrt() for weight, vote in zip(VOTES.values(), votes, strict=True)]
        total = sum(weighted[1:], weighted[0]).tocoo()
        others = total.col != own_nodes[total.row]
        term, node = total.row[others], total.col[others]
        ranks = rank_in_group(term, -total.data[others])
        term, node, ranks = (column[ranks < count] for column in (term, node, ranks))
        table = (
            np.stack([vote[term, node] for vote in votes], axis=1) if len(term) else np.empty((0, len(VOTES)))
        )
        return Candidates(term, node, table.astype(np.float32), ranks, neighbours)

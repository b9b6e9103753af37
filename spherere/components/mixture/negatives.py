"""Makes up unrelated pairs of each hidden kind, by changing a term of some labelled pairs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
import scipy.sparse

from spherere.components.mixture import FOUND
from spherere.method.arrays import Array, keyed_rng, unit
from spherere.method.neighbours import nearest_rows
from spherere.storage.shards import Shards
from spherere.storage.terms import find
from spherere.terms.lexicon import Lexicon
from spherere.terms.shapes import (
    DIRECTED,
    Shape,
    holds,
    is_narrow_first,
    links,
    marked,
    share_a_column,
    upward,
)

_NEAREST, _NEAR = 8, 40
_SEARCHED_SOURCES = 3
_OFTEN, _MOST_TRIED, _FEW_TERMS = 0.15, 2000, 10
_NOISE_TERMS = 96


def noise_terms() -> list[str]:
    """Numbers, codes and nonsense."""
    rng = keyed_rng(0, "noise")
    forms = [(digits, 1, 4), (digits, 4, 8), (ascii_lowercase, 3, 9), (ascii_uppercase + digits, 4, 9)]
    terms = [
        "".join(rng.choice(list(alphabet), rng.integers(shortest, longest)))
        for alphabet, shortest, longest in forms
        for _ in range(_NOISE_TERMS // len(forms))
    ]
    return sorted({*terms, *(f"{number:.2f}" for number in 10 * rng.random(8))})


def hidden_kinds(sources: int, relations: int) -> list[str]:
    """The family of each kind that `Negatives.made_from` numbers."""
    near = ["near"] * (2 + 2 * min(sources, _SEARCHED_SOURCES))
    return ["reversed", "siblings", "noise", "random", "random", "random", *near, *[FOUND] * relations]


class Negatives:
    def __init__(self, related: Array, shapes: Sequence[Shape], lexicon: Lexicon, table: Shards) -> None:
        """`related` are rows of subject, object and relation; `table` describes their terms."""
        self.related, self.shapes, self.lexicon, self.table = related, shapes, lexicon, table
        self.terms = terms = len(lexicon.known.keys)
        self.up, self.linked = upward(related, shapes, terms), links(related, terms)
        self.beside = (self.linked + self.linked.T).tocsr()
        is_synonym = marked(shapes, Shape.SYNONYM)[related[:, 2]]
        synonyms = links(related[is_synonym], terms)
        self.same = (synonyms + synonyms.T + scipy.sparse.eye_array(terms, dtype=bool)).tocsr()
        # People search among concepts, and seldom among their other labels.
        concepts = np.intersect1d(related[~is_synonym, :2], lexicon.known.reference)
        self.concepts = concepts if len(concepts) >= _FEW_TERMS else lexicon.known.reference

    def made_from(self, pairs: Array, keeps_subject: Array, noise: Array, rng: np.random.Generator) -> Array:
        """Rows of subject, object and hidden kind. Each of `pairs` keeps one term, with new partners."""
        kept = np.where(keeps_subject, pairs[:, 0], pairs[:, 1])
        made, searched = [], list(self._searched(kept))
        for kind, others in self._partners(kept, keeps_subject, searched, noise, rng):
            ends = np.where(keeps_subject, [kept, others], [others, kept])
            made.append(np.column_stack([*ends, np.full(len(kept), kind)])[(others >= 0) & (others != kept)])
        rows = np.concatenate(made)
        is_real = rows[:, :2].max(axis=1) < self.terms
        rows = np.concatenate([rows[is_real][~self._may_hold(rows[is_real])], rows[~is_real]])
        turned = pairs[self._one_way[pairs[:, 2]]][:, [1, 0]]
        turned = turned[~holds(self.linked, *turned.T)]
        both_noise = rng.choice(noise, (len(pairs) // 5, 2)) if len(noise) else turned[:0]
        whole = (
            np.column_stack([ends, np.full(len(ends), kind)]) for ends, kind in ((turned, 0), (both_noise, 2))
        )
        first_found = hidden_kinds(len(searched), 1).index(FOUND)
        found = _found(pairs, np.where(keeps_subject, pairs[:, 1], pairs[:, 0]), searched, rng)
        return np.concatenate([rows, *whole, found + np.array([0, 0, first_found])])

    def _partners(
        self, kept: Array, keeps_subject: Array, searched: list[Array], noise: Array, rng: np.random.Generator
    ) -> Iterator[tuple[int, Array]]:
        """For each kind that changes a term, a new one for each kept one, or -1."""
        count, rows = len(kept), np.arange(len(kept))
        yield 1, _step(self.up.T.tocsr(), _step(self.up, kept, rng), rng)
        if len(noise):
            yield 2, np.where(rng.random(count) < 0.25, rng.choice(noise, count), -1)
        yield 3, rng.integers(self.terms, size=count)
        yield 4, rng.choice(self.concepts, count)
        # A term of another pair, so that "animal" does not pass for a hypernym of anything.
        yield 5, self.related[rng.integers(len(self.related), size=count), keeps_subject.astype(int)]
        near = self.table.take(kept, ["near"])["near"]

        def among(terms: Array, start: int, stop: int) -> Array:
            stop = min(stop, terms.shape[1])
            return terms[rows, rng.integers(min(start, stop - 1), stop, count)]

        for _ in range(2):
            yield 6, _step(self.beside, among(near, 0, _NEAR // 2), rng)
        yield 7, among(near, 0, _NEAR)
        # What a search by one measure finds scores high by that one above all, so each source has kinds.
        for source, found in enumerate(searched):
            for _ in range(1 + (not source)):
                yield 8 + 2 * source, among(found, 0, _NEAREST)
                yield 9 + 2 * source, among(found, _NEAREST, _NEAR)

    def _searched(self, terms: Array) -> Iterator[Array]:
        """The nearest concepts by each source's own cosine."""
        space, concepts = self.lexicon.space, self.concepts
        own = find(concepts, terms)
        asked, searched = (self.table.take(rows, ["sources"])["sources"] for rows in (terms, concepts))
        for start, stop in list(zip(space.bounds, space.bounds[1:], strict=False))[:_SEARCHED_SOURCES]:
            vectors = (
                _uncentred(each[:, start:stop], space.centre[start:stop]) for each in (asked, searched)
            )
            yield concepts[nearest_rows(next(vectors), next(vectors), own, min(_NEAR, len(concepts)))[1]]

    def _may_hold(self, pairs: Array) -> Array:
        """Whether the sheet lists or implies a relation between the terms, or between their synonyms."""
        x, y = self.same[pairs[:, 0]], self.same[pairs[:, 1]]
        found = share_a_column(x @ self.beside, y)
        if Shape.SIBLINGS in self.shapes:
            found |= share_a_column(x @ self.up, y @ self.up)
        if self._lists_ancestors:
            for lower, upper in ((x, y), (y, x)):
                grandparents = lower @ self.up @ self.up
                found |= share_a_column(grandparents + grandparents @ self.up, upper)
        return found

    @cached_property
    def _lists_ancestors(self) -> bool:
        """In a sheet of direct links alone, a grandparent is no answer."""
        rng, (children, parents) = keyed_rng(0, "ancestors"), self.up.nonzero()
        tried = rng.permutation(len(children))[:_MOST_TRIED]
        above = _step(self.up, parents[tried], rng)
        listed = holds(self.up, children[tried][above >= 0], above[above >= 0])
        return bool(listed.sum() >= _OFTEN * len(listed))

    @cached_property
    def _one_way(self) -> Array:
        """Per relation, whether its reversed pairs are unrelated, and not of its inverse."""
        relations, count = self.related[:, 2], len(self.shapes)
        mirrored = np.bincount(relations, holds(self.linked, self.related[:, 1], self.related[:, 0]), count)
        one_way = marked(self.shapes, *DIRECTED) & (mirrored <= _OFTEN * np.bincount(relations, None, count))
        hierarchies = np.flatnonzero(marked(self.shapes, Shape.HIERARCHY))
        ways = {is_narrow_first(self.related[relations == relation]) for relation in hierarchies}
        return one_way & ~(marked(self.shapes, Shape.HIERARCHY) & (len(ways) > 1))


def _found(pairs: Array, partners: Array, searched: list[Array], rng: np.random.Generator) -> Array:
    """The pairs that some search, of some depth, would have found."""
    found = np.stack(searched)[rng.integers(len(searched), size=len(pairs)), np.arange(len(pairs))]
    depths = rng.integers(_NEAREST, _NEAR + 1, (len(pairs), 1))
    return pairs[((found == partners[:, None]) & (np.arange(found.shape[1]) < depths)).any(axis=1)]


def _step(table: scipy.sparse.csr_array, terms: Array, rng: np.random.Generator) -> Array:
    """A random column of each term's row; -1 for an empty row, and for -1."""
    counts = np.diff(table.indptr)[terms] * (terms >= 0)
    places = table.indptr[terms] + (rng.random(len(terms)) * counts).astype(np.int64)
    return np.append(table.indices, -1)[np.where(counts > 0, places, -1)]


def _uncentred(vectors: Array, centre: Array) -> Array:
    """The unit vectors that lie in these directions from the centre."""
    directions = unit(vectors)
    along = directions @ centre
    return centre + directions * (np.sqrt((along**2 + 1 - centre @ centre).clip(0)) - along)[:, None]

"""Proposes the labels that a term may mean the same as, and says what speaks for each.

A term's own definition is not read: a vocabulary defines no label apart from its concept, so there
would be nothing to rehearse that on.
"""

import numpy as np

from spherere.method.arrays import Array
from spherere.method.spelling import spelling_features
from spherere.vocabulary.discovery.catalogue import CHILD
from spherere.vocabulary.discovery.lists import Lists, behind_the_best, stacked
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.search import Searcher
from spherere.vocabulary.discovery.tables import (
    best_columns,
    dots,
    scaled,
    sparse,
    sparse_dots,
    spread,
    strongest,
    values_at,
)

_CANDIDATES, _NEAR_KNOWN, _NEAR_LISTED, _SAME_KEY = 16, 12, 5, 4


class Matcher:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.owners, words = scene, scene.catalogue.owners, scene.description.words
        self.vectors = scene.description.vectors[: len(self.owners)]
        readable, in_view = (
            scene.description.readable[: len(self.owners)],
            scene.known_labels | scene.listed_labels,
        )
        self.near_known = Searcher(self.vectors, scene.known_labels & readable)
        self.near_listed = Searcher(self.vectors, scene.listed_labels)
        acronyms, self.held = scene.description.acronyms, words["words"].sign()
        self.by_variant = strongest(scaled(words["variants"], in_view).T, _SAME_KEY)
        self.by_initials = [
            strongest(scaled(words["initials"], in_view & side).T, _SAME_KEY)
            for side in (acronyms, ~acronyms)
        ]
        # How often a word is left out of some of a concept's labels: "star" may be, but never "quiet".
        labels = np.flatnonzero(scene.known_labels)
        owned = sparse(self.owners[labels], labels, (scene.catalogue.size, len(self.owners)))
        self.label_counts, uses = owned.sum(axis=1), (owned @ self.held).tocoo()
        left_out = np.bincount(uses.col, uses.data < self.label_counts[uses.row], uses.shape[1])
        concepts = np.bincount(uses.col, minlength=uses.shape[1])
        self.word_weights = [
            np.ones(len(concepts)),
            -np.log((left_out + 0.3) / (concepts + 1)),
            (concepts > 0) / (left_out + 1),
        ]
        self.word_totals = [self.held @ weights for weights in self.word_weights]
        self.children = scene.answers(CHILD) @ scene.known.astype(np.float32)

    def lists(self, terms: Array) -> Lists:
        scene, description, words = self.scene, self.scene.description, self.scene.description.words
        (known_cosines, known), (listed_cosines, listed) = (
            self.near_known(terms, _NEAR_KNOWN),
            self.near_listed(terms, _NEAR_LISTED),
        )
        acronyms, initials = description.acronyms[terms], words["initials"][terms]
        variants = (words["variants"][terms] @ self.by_variant).sign()
        spelt_out = (
            scaled(initials, ~acronyms) @ self.by_initials[0]
            + scaled(initials, acronyms) @ self.by_initials[1]
        )
        near = spread(
            np.hstack([known, listed]), np.hstack([known_cosines, listed_cosines]) + 2, len(self.owners)
        )
        total = near + 3 * (variants + spelt_out)
        labels = best_columns(
            scaled(total - total.multiply(spread(terms[:, None], 1, len(self.owners)))), _CANDIDATES
        )

        is_new = scene.listed_labels[labels]
        # A listed label is an entry of its own, though in rehearsal it was taken from a concept.
        entries = np.where(is_new, labels, self.owners[labels])
        likeness = [
            dots(self.vectors[terms], self.vectors, labels),
            *description.source_cosines(terms, labels),
            *(sparse_dots(words[name][terms], words[name], labels) for name in ("letters", "words")),
        ]
        glosses = np.where(is_new, labels, description.gloss_rows[self.owners[labels]])
        pairs = (side.astype(np.int64) for side in (terms.repeat(_CANDIDATES), labels.ravel().clip(0)))
        spelling = spelling_features(description.characters, description.character_starts, *pairs)
        columns = [
            *likeness,
            *(-np.log(1.02 - each.clip(max=1)) for each in likeness[:4]),
            *(behind_the_best(each, labels) for each in likeness),
            dots(self.vectors[terms], self.vectors, entries),
            dots(self.vectors[terms], description.vectors, glosses),
            ~is_new * sparse_dots(words["words"][terms], words["gloss words"], self.owners[labels]),
            values_at(variants, labels),
            values_at(spelt_out, labels).clip(max=1),
            *self._words_apart(terms, labels),
            *spelling.T.reshape(-1, *labels.shape),
            *(
                acronyms,
                description.acronyms[labels],
                is_new,
                known_cosines[:, 0],
                known_cosines.mean(axis=1),
            ),
            *(~is_new * np.log1p(count[self.owners[labels]]) for count in (self.label_counts, self.children)),
        ]
        there, same = labels >= 0, self.owners[labels] == self.owners[terms, None]
        return Lists(
            terms,
            np.where(there, entries, -1),
            is_new,
            stacked(columns, labels),
            np.packbits((entries[:, None] == entries[..., None]) & there[:, None] & there[..., None], axis=2),
            (same & there)[..., None],
            scene.known[self.owners[terms]],
            np.ones(len(terms), np.float32),
        )

    def _words_apart(self, terms: Array, labels: Array) -> list[Array]:
        """The weight of the words that only the term has, and that only the label has."""
        columns = []
        for weights, totals in zip(self.word_weights, self.word_totals, strict=True):
            shared = sparse_dots(scaled(self.held[terms], columns=weights), self.held, labels)
            own, other = (
                np.log1p((total - shared).clip(0)) for total in (totals[terms, None], totals[labels])
            )
            columns += [own, other, np.minimum(own, other)]
        return columns

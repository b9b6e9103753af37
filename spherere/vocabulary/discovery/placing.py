"""Proposes where a new concept may belong, and says what speaks for each place.

A term's parent is often not among its nearest concepts, but is their parent. So those, and the
concepts that its label and its definition name, vote for themselves and for their relatives.
"""

import numpy as np

from spherere.method.arrays import Array, unit
from spherere.vocabulary.discovery.catalogue import CHILD, PARENT
from spherere.vocabulary.discovery.lists import Lists, behind_the_best, stacked
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.search import Searcher
from spherere.vocabulary.discovery.statements import entry_tables
from spherere.vocabulary.discovery.tables import (
    Sparse,
    best_columns,
    dots,
    scaled,
    shares,
    sparse_dots,
    spread,
    strongest,
    values_at,
)
from spherere.vocabulary.discovery.tree import Tree
from spherere.vocabulary.discovery.words import IN_DEFINITION, IN_LABEL

_NEIGHBOURS, _LISTED_NEIGHBOURS, _FEW = 48, 4, 20
_LEAF_WEIGHT = 2  # more new concepts than known ones are leaves
_ALIKE = ("last word", "first word", "last letters")
# How much each vote counts toward being proposed.
_PROPOSING = {
    "near": 1.0, "near, its parent": 1.2, "near, its grandparent": 0.4, "near, its child": 0.15,
    "near by name, its parent": 0.3, "near by gloss, its parent": 0.3, "near and listed": 0.2,
    "end": 0.5, "start": 0.3, "inside": 0.3, "suffix": 0.3, "early": 0.5, "named": 0.1,
    "end, its parent": 0.3, "early, its namers' parent": 0.3, "same last word, its parent": 0.5,
}  # fmt: skip
_PROPOSING_A_LINK, _PROPOSING_A_STATEMENT = 0.7, 0.5


class Placer:
    def __init__(self, scene: Scene) -> None:
        self.scene, description, size = scene, scene.description, scene.catalogue.size
        self.vectors, self.names = description.vectors, scene.names
        self.gloss_rows = np.where(scene.defined, description.gloss_rows, self.names)
        self.joint = unit(self.vectors[self.names] + self.vectors[self.gloss_rows])
        self.near_known = Searcher(self.joint, scene.known & description.readable[:size])
        self.near_listed = Searcher(self.joint, scene.listed)
        self.tree = Tree(scene, self.joint)

        in_view, up = scene.known | scene.listed, self.tree.up
        tables = ("letters", "words", *_ALIKE, *IN_LABEL, *IN_DEFINITION)
        self.words = words = {name: description.words[name][self.names] for name in tables}
        self.letters, self.label_words = words["letters"], words["words"]
        self.gloss_words = scaled(description.words["gloss words"], scene.defined)
        self.gloss_words += scaled(self.label_words, ~scene.defined)
        self.names_in = {place: scaled(words[place], columns=in_view) for place in IN_LABEL}
        self.names_in |= {place: scaled(words[place], scene.defined, in_view) for place in IN_DEFINITION}
        namers = {place: scaled(self.names_in[place], scene.known) for place in ("end", "named", "early")}
        self.named_by = {place: strongest(table.T, _FEW) for place, table in namers.items()}
        self.namers_parents = {
            place: strongest(scaled((table.T @ up).tocsr(), 1 / (table.sum(axis=0) + 1)), _FEW)
            for place, table in namers.items()
        }
        self.namers = {place: table.sign().sum(axis=0) for place, table in namers.items()}
        self.naming_children = {
            place: table.multiply(up).sign().sum(axis=0) for place, table in namers.items()
        }
        self.parents_by_word = {
            name: strongest(shares((words[name].T @ up).tocsr(), 1), _FEW) for name in _ALIKE
        }
        self.stated = {
            name: scaled(table[self.names], columns=in_view)
            for name, table in entry_tables(scene.catalogue).items()
        }
        self.answers = [scene.answers(question) for question in range(scene.questions)]
        self.links = [
            strongest(scaled(each, scene.known, scene.known), _FEW) for each in self.answers[CHILD + 1 :]
        ]

    def lists(self, terms: Array, count: int) -> tuple[Lists, Array]:
        """With each term's nearest known concepts."""
        cosines, near = self.near_known(terms, _NEIGHBOURS)
        votes = self._neighbours_votes(terms, cosines, near) | self._words_votes(terms)
        by_links = [(votes["near"].power(2) @ links).sqrt() for links in self.links]
        by_text = self._texts_votes(terms)
        total = sum(
            [
                *(weight * votes[name] for name, weight in _PROPOSING.items()),
                *(_PROPOSING_A_LINK * each for each in by_links),
                *(_PROPOSING_A_STATEMENT * each for name, each in by_text.items() if name == "narrower"),
            ],
            start=Sparse(votes["near"].shape, dtype=np.float32),
        )
        total = scaled(total - total.multiply(self._spread(terms[:, None], np.ones(1))))
        candidates = best_columns(total, count)
        columns = [values_at(table, candidates) for table in votes.values()]
        nearest_child = strongest(self._spread(near, cosines.clip(0)), 8).power(16) @ self.tree.up
        standing = [
            values_at(total, candidates),
            values_at(nearest_child, candidates) ** (1 / 16),
            *(values_at(votes[place], candidates) for place in ("end", "early")),
            *self._cosines(terms, candidates),
            *self.tree.fits(terms, candidates),
        ]
        columns += [
            *standing[:2],
            *standing[4:],
            *(behind_the_best(each, candidates) for each in standing[:10]),
        ]
        columns += [*self._spellings(terms, candidates), *(shape[candidates] for shape in self.tree.shapes)]
        columns += [self.scene.defined[terms], self.scene.defined[candidates], self.scene.listed[candidates]]
        columns += [
            cosines[:, 0],
            np.einsum("nd,nd->n", self.vectors[self.names[terms]], self.vectors[self.gloss_rows[terms]]),
        ]
        columns.append(np.broadcast_to(np.log1p(np.arange(count)), candidates.shape))
        # Last, since the ranker that training starts from has met no such links, and no text.
        columns += [3 * values_at(table, candidates) for table in by_text.values()]
        for votes_by_link, links in zip(by_links, self.links, strict=True):
            columns += [3 * values_at(votes_by_link, candidates), np.log1p(links.sum(axis=0))[candidates]]
        has_children = self.answers[CHILD][terms].sum(axis=1) > 0
        lists = Lists(
            self.names[terms],
            candidates,
            self.scene.listed[candidates],
            stacked(columns, candidates),
            self.tree.ties(candidates),
            self._right(terms, candidates),
            np.zeros(len(terms), bool),
            np.where(has_children, 1, _LEAF_WEIGHT).astype(np.float32),
        )
        return lists, near

    def _spread(self, near: Array, weights: Array) -> Sparse:
        return spread(near, weights, len(self.joint))

    def _neighbours_votes(self, terms: Array, cosines: Array, near: Array) -> dict[str, Sparse]:
        def weighted(likeness: Array, temperature: float) -> Sparse:
            return shares(
                self._spread(near, np.exp(behind_the_best(likeness, near).clip(max=0) / temperature))
            )

        tree, votes = self.tree, dict[str, Sparse]()
        for name, temperature in (("near", 0.1), ("nearest", 0.04)):
            own = weighted(cosines, temperature)
            parents = own @ tree.up
            votes |= {
                name: own,
                f"{name}, its parent": parents,
                f"{name}, its grandparent": parents @ tree.up,
                f"{name}, its ancestor": own @ tree.ancestors,
                f"{name}, its child": strongest(own, 8) @ tree.few_down,
            }
        for name, likeness, temperature in (
            ("name", dots(self.vectors[self.names[terms]], self.vectors, near), 0.07),
            ("gloss", dots(self.vectors[self.gloss_rows[terms]], self.vectors, self.gloss_rows[near]), 0.07),
            ("letters", sparse_dots(self.letters[terms], self.letters, near), 0.1),
            ("words", sparse_dots(self.gloss_words[terms], self.gloss_words, near), 0.05),
        ):
            votes[f"near by {name}, its parent"] = weighted(likeness, temperature) @ tree.up
        listed_cosines, listed = self.near_listed(terms, _LISTED_NEIGHBOURS)
        votes["near and listed"] = self._spread(
            listed, np.exp((listed_cosines - cosines[:, :1]).clip(max=0) / 0.1)
        )
        return {name: table.sqrt() for name, table in votes.items()}

    def _words_votes(self, terms: Array) -> dict[str, Sparse]:
        up, words = self.tree.up, self.words
        votes = {place: table[terms] for place, table in self.names_in.items()}
        for place in ("end", "early", "genus"):
            votes[f"{place}, its parent"] = (votes[place] @ up).minimum(1.5)
        for place in ("end", "early"):
            votes[f"{place}, its namers' parent"] = (votes[place] @ self.namers_parents[place]).sqrt()
        for place in ("end", "named"):
            votes[f"by {place}"] = self.named_by[place][terms]
            votes[f"by {place}, its parent"] = (votes[f"by {place}"] @ up).minimum(2)
        for name, parents in self.parents_by_word.items():
            votes[f"same {name}, its parent"] = (words[name][terms] @ parents).sqrt()
        return votes

    def _texts_votes(self, terms: Array) -> dict[str, Sparse]:
        votes = {name: table[terms] for name, table in self.stated.items()}
        for name in ("narrower", "near the second") if votes else ():
            votes[f"{name}, its parent"] = (votes[name] @ self.tree.up).minimum(2)
        return votes

    def _cosines(self, terms: Array, candidates: Array) -> list[Array]:
        glosses, others = self.gloss_rows[terms], self.gloss_rows[candidates]
        names, other_names = self.names[terms], self.names[candidates]
        ends = [(glosses, other_names), (names, other_names), (glosses, others), (names, others)]
        return [
            dots(self.joint[terms], self.joint, candidates),
            *(dots(self.vectors[own], self.vectors, other) for own, other in ends),
            *(cosines for pair in ends[:3] for cosines in self.scene.description.source_cosines(*pair)),
        ]

    def _spellings(self, terms: Array, candidates: Array) -> list[Array]:
        words, labels, glosses = self.words, self.label_words, self.gloss_words
        ends = [(self.letters, self.letters), (glosses, glosses), (glosses, labels), (labels, glosses)]
        ends += [(words[name], words[name]) for name in _ALIKE]
        columns = [sparse_dots(own[terms], other, candidates) for own, other in ends]
        for place in ("end", "early", "genus"):  # whether it is the candidate's parent that is named
            columns.append(sparse_dots(self.names_in[place][terms], self.tree.up, candidates).clip(max=1.5))
        for place, namers in self.namers.items():
            is_named = values_at(self.names_in[place][terms], candidates) > 0
            children, naming = self.tree.children[candidates], self.naming_children[place][candidates] + 0.3
            # Are those that name it its children, and would a child of it fail to name it?
            columns += [
                is_named * naming / (namers[candidates] + 1),
                ~is_named * (children > 0) * naming / (children + 1),
            ]
        lengths = np.log1p(np.diff(labels.indptr))
        return [*columns, lengths[terms], lengths[candidates]]

    def _right(self, terms: Array, candidates: Array) -> Array:
        """The parent that a hidden parent stands under is right too, until that is accepted."""
        answers = [table[terms] for table in self.answers]
        answers[PARENT] = answers[PARENT] + self.scene.nearest_known_ancestors[terms]
        return np.stack([(values_at(table, candidates) > 0) & (candidates >= 0) for table in answers], axis=2)

"""What is known and what is new: as it really is, or with part of the vocabulary hidden to rehearse on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spherere.method.arrays import Array, keyed_rng
from spherere.vocabulary.discovery.catalogue import CHILD, PARENT, Catalogue
from spherere.vocabulary.discovery.description import Description
from spherere.vocabulary.discovery.tables import Sparse, scaled, sparse, strongest

_PARTS = 10  # a tenth of the concepts is hidden at a time
_ENOUGH_HIDDEN, _MOST_HIDDEN, _MOST_PASSES = 1000, 5000, 3
_HIDDEN_LABELS, _RENAMED, _BRANCH = 0.15, 0.4, 5
_LEAST_IN_VIEW = 0.1
_MOST_PARENTS, _MOST_HIDDEN_LEVELS = 16, 8


@dataclass(frozen=True)
class Scene:
    catalogue: Catalogue
    description: Description
    questions: int
    known: Array  # marks entries
    listed: Array  # marks the new entries that another may go under
    defined: Array  # marks the entries whose definitions are in view
    names: Array  # the label that each entry goes by
    known_labels: Array
    listed_labels: Array

    @classmethod
    def real(cls, catalogue: Catalogue, description: Description, questions: int) -> Scene:
        labels, size = catalogue.is_known[catalogue.owners], catalogue.size
        readable = description.readable[: len(labels)]
        listed, defined = ~labels & readable, catalogue.defined
        return cls(
            catalogue,
            description,
            questions,
            catalogue.is_known,
            listed[:size],
            defined,
            np.arange(size, dtype=np.int32),
            labels,
            listed,
        )

    def answers(self, question: int) -> Sparse:
        """(entries, entries), hidden ones included."""
        entries, asked, others = self.catalogue.answers.T
        return sparse(entries[asked == question], others[asked == question], (self.catalogue.size,) * 2)

    @cached_property
    def nearest_known_ancestors(self) -> Sparse:
        """A hidden concept's children hang from its parents, as they would before it was added."""
        parents = strongest(self.answers(PARENT), _MOST_PARENTS)
        found, through = scaled(parents, columns=self.known), scaled(parents, columns=~self.known)
        step = found
        for _ in range(_MOST_HIDDEN_LEVELS):
            step = strongest(through @ step, _MOST_PARENTS)
            found = found + step
        found.setdiag(0)
        return scaled(strongest(found, _MOST_PARENTS).sign())

    def rehearsal(self, number: int, seed: int) -> Scene:
        """Its list is of hidden concepts, some under several labels, and of known concepts' labels."""
        catalogue, rng = self.catalogue, keyed_rng(seed, "hidden labels", number)
        turn, part = divmod(number, _PARTS)
        hidden = np.zeros(catalogue.size, bool)
        hidden[keyed_rng(seed, "hidden concepts", turn).permutation(catalogue.known)[part::_PARTS]] = True
        if number % 2:
            hidden = self._with_children(hidden, rng)
        is_other = np.arange(len(catalogue.owners)) >= catalogue.size
        readable = self.description.readable[: len(is_other)]
        of_hidden, with_all = hidden[catalogue.owners], (rng.random(len(hidden)) < 0.5)[catalogue.owners]
        taken = is_other & ~of_hidden & (rng.random(len(is_other)) < _HIDDEN_LABELS)
        # Hidden concepts keep their definitions no more often than the real list has them.
        own, wanted = (self.defined[side].sum() / max(side.sum(), 1) for side in (self.known, self.listed))
        defined = self.defined & (~hidden | (rng.random(len(hidden)) * own < wanted))
        # Other labels are looser than preferred ones, and so harder to place.
        others, names = np.flatnonzero(is_other & of_hidden & readable), self.names.copy()
        others = rng.permutation(others[(rng.random(len(hidden)) < _RENAMED)[catalogue.owners[others]]])
        names[catalogue.owners[others]] = others
        return replace(
            self,
            known=self.known & ~hidden,
            listed=hidden & readable[: len(hidden)],
            defined=defined & (names == self.names),
            names=names,
            known_labels=self.known_labels & ~of_hidden & ~taken,
            listed_labels=(taken | (of_hidden & (with_all | ~is_other))) & readable,
        )

    def as_short_as(self, real: Scene, number: int, seed: int) -> Scene:
        """With about as few listed labels in view as the real list has.

        In a long list, a term's siblings stand beside its parent and show that it is no synonym of that.
        """
        share = max(real.listed_labels.sum() / max(self.listed_labels.sum(), 1), _LEAST_IN_VIEW)
        in_view = keyed_rng(seed, "labels in view", number).random(len(self.listed_labels)) < share
        return replace(self, listed_labels=self.listed_labels & in_view)

    def _with_children(self, hidden: Array, rng: np.random.Generator) -> Array:
        """A list may hold whole branches, in which siblings are not each other's parents."""
        children = self.answers(CHILD)
        chances = scaled(children, hidden * np.minimum(_BRANCH / (children.sum(axis=1) + 1), 0.7)).sum(axis=0)
        leaves_enough = hidden.sum() + chances.sum() < self.catalogue.known / 2
        return hidden | ((rng.random(len(hidden)) < chances) & leaves_enough)


def rounds(concepts: int) -> int:
    """How many scenes to rehearse. A small vocabulary is gone through several times, a large one in part."""
    passes = min(-(-_ENOUGH_HIDDEN // concepts), _MOST_PASSES)
    return min(passes * _PARTS, -(-_MOST_HIDDEN * _PARTS // concepts))


def sampled(marks: Array, seed: int) -> Array:
    """The marked rows to rehearse on: all, unless there are more than training needs."""
    rows = keyed_rng(seed, "rehearsed").permutation(np.flatnonzero(marks))[:_MOST_HIDDEN]
    return np.sort(rows).astype(np.int32)


def in_batches(rows: Array, size: int = 1000) -> Iterator[Array]:
    return (rows[start : start + size].astype(np.int32) for start in range(0, len(rows), size))

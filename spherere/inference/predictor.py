"""A model's answer for a block of pairs: its opinions of both orders, and what overrules those."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from spherere.components.mixture import Estimate
from spherere.components.mixture.predictor import Sample, likeness
from spherere.components.sphere.predictor import Placed
from spherere.inference.answers import Answerer, Answers
from spherere.inference.one_way import SURE, Components, Opinions
from spherere.method.agreement import OneWay, agreed
from spherere.method.arrays import Array, one_hot
from spherere.method.evidence import edges_between
from spherere.storage.shards import Shards
from spherere.terms.mirrored import Mirrored
from spherere.terms.shapes import DIRECTED, OF_TWO_CONCEPTS, SYMMETRIC, Shape, marked
from spherere.terms.table import Block, Pairs, Terms
from spherere.terms.variants import of_one_term

_BLIND_TRUST = 0.02  # how much of its opinion the model keeps for a term that has no vector
_STRANGE_TRUST = 0.5  # and for one that is unlike all that it was trained on


class Predictor(Components):
    @cached_property
    def known_terms(self) -> Shards:
        return self.model.known_terms()

    def _shaped(self, *shapes: Shape) -> Array:
        """Marks labels."""
        added = len(self.model.labels.relations) - len(self.model.relations)
        return marked([*self.model.shapes, *[Shape.FREE] * added], *shapes)

    def samples(self, block: Block, rows: Array) -> list[Sample]:
        """Of those rows that the networks have to judge, and can."""
        found = []
        for _, pairs in block.batches(self.prior.batch, block.by_subject(rows)):
            is_open = self._listed(pairs)[0] < 0 if self.model.config.decision.trust_listed else True
            telling = np.flatnonzero(is_open & ~_of_pairs(pairs, ~pairs.terms.read("found")))
            found += [self.sample(pairs.take(telling))] if len(telling) else []
        return found

    def estimate(self, samples: Sequence[Sample]) -> Estimate:
        if not self.mixture:
            return ()
        return self.mixture.estimate(self.mixture.joined(samples), self.model.config.decision)

    def answer(
        self,
        block: Block,
        estimate: Estimate,
        mirrored: Mirrored | None = None,
        placed: Placed | None = None,
        embedded: Array | bool = True,
    ) -> Answers:
        """Only the rows that `embedded` marks are sure to get their vectors.

        `mirrored` holds the pairs that come in both orders, if the block is only a part of its file.
        """
        config, every = self.model.config, block.pairs(slice(None))
        if placed is None and config.placement.way == "walks":
            placed = self._walked(block)
        own, handicaps = self.opinions(block, estimate, placed), self.handicaps(estimate)
        unplaced = np.flatnonzero((own.answered_by == Answerer.SCREEN) & embedded)
        for rows, pairs in block.batches(self.prior.batch, block.by_subject(unplaced)):
            own.vectors[rows] = self.fold_in(pairs, own.log_prior[rows])

        probabilities, labels = own.probabilities, (own.probabilities * np.exp(-handicaps)).argmax(axis=1)
        listed, listed_back, in_training = self._listed(every)
        if not config.decision.trust_listed:
            listed[:] = listed_back[:] = -1
        if config.decision.consistent:
            wanted = (listed < 0) & (own.trust < SURE)
            if not estimate:  # the pairs are in training's order, which tells of their relation
                ends = block.keys[block.subjects], block.keys[block.objects]
                wanted &= (listed_back >= 0) | (mirrored or Mirrored.among(*ends)).marks(*ends)
            self._reconcile(block, own, labels, wanted, listed_back, estimate)
            self._spare_variants(every, probabilities, labels)

        is_open = listed < 0
        missing, strange = _of_pairs(every, ~every.terms.read("found")), self._strange(every) & is_open
        for rows, trust in ((missing, _BLIND_TRUST), (strange & ~missing, _STRANGE_TRUST)):
            probabilities[rows] = trust * probabilities[rows] + (1 - trust) / probabilities.shape[1]
        labels[~is_open] = listed[~is_open]
        probabilities[~is_open] = one_hot(listed[~is_open], probabilities.shape[1])
        answers = Answers(
            relations=labels,
            probabilities=probabilities,
            undecided=(missing | strange) & is_open,
            missing_vector=missing,
            unseen_terms=np.add(*~every.seen().T, dtype=np.int8),
            listed=~is_open,
            in_training=in_training,
            strange=strange & ~missing,
            answered_by=own.answered_by,
            vectors=own.vectors,
            prior=np.exp(own.log_prior),
        )
        unsure = answers.confidence < config.decision.min_confidence
        return answers._replace(undecided=answers.undecided | unsure)

    def _walked(self, block: Block) -> Placed:
        config, prior = self.model.config, self.prior.of_block(block)
        subjects = block.subject_vectors(np.arange(len(block)))
        return Placed(
            prior, self.frame.walk(subjects, np.exp(prior), config.sphere, config.seed, self.device)
        )

    def _listed(self, pairs: Pairs) -> tuple[Array, Array, Array]:
        """The one label that training gives each pair, or -1; its reverse's; and whether it gives any."""
        knowledge, nodes = self.lexicon.knowledge, pairs.terms.read("nodes")
        labels, in_training = np.full((2, len(pairs.subjects)), -1), np.zeros(len(pairs.subjects), bool)
        rows = np.flatnonzero(pairs.seen().all(axis=1))
        for part in np.array_split(rows, len(rows) // self.prior.batch + 1):
            ends = nodes[pairs.subjects[part]], nodes[pairs.objects[part]]
            edges = edges_between(knowledge.graph, *ends, knowledge.kinds)
            joined = np.flatnonzero(edges.any(axis=1))
            ways = np.stack(np.hsplit(edges[joined] > 0, 2))
            in_training[part[joined]] = ways[0].any(axis=1)
            # A symmetric relation is listed by either order, unless this one has a label of its own.
            mirrored = (
                ways[::-1] & marked(self.model.shapes, *SYMMETRIC) & (ways[::-1].sum(2) == 1)[..., None]
            )
            ways = np.where(ways.any(axis=2, keepdims=True), ways, mirrored)
            labels[:, part[joined]] = np.where(ways.sum(axis=2) == 1, ways.argmax(axis=2), -1)
        return labels[0], labels[1], in_training

    def _reconcile(
        self,
        block: Block,
        own: Opinions,
        labels: Array,
        wanted: Array,
        listed_back: Array,
        estimate: Estimate,
    ) -> None:
        """Ask about the other order wherever it could disagree, and change the probabilities and labels."""
        symmetric, directed = self._shaped(*SYMMETRIC), self._shaped(*DIRECTED)
        rows = np.flatnonzero(wanted & (symmetric.any() | directed[labels]))
        asked = listed_back[rows] < 0
        back = OneWay(one_hot(listed_back[rows], len(symmetric)), np.full(len(rows), SURE))
        if asked.any():
            turned = replace(block, subjects=block.objects[rows[asked]], objects=block.subjects[rows[asked]])
            back.probabilities[asked], back.trust[asked], *_ = self.opinions(turned, estimate)
        own.probabilities[rows], labels[rows] = agreed(
            OneWay(own.probabilities[rows], own.trust[rows]),
            back,
            symmetric,
            directed,
            self.handicaps(estimate),
        )

    def _spare_variants(self, pairs: Pairs, probabilities: Array, labels: Array) -> None:
        """A term is no kind, part, sibling or opposite of itself. It is its synonym, or else unrelated."""
        ruled_out, unrelated = self._shaped(*OF_TWO_CONCEPTS), self.model.labels.unrelated
        instead = next(iter(np.flatnonzero(self._shaped(Shape.SYNONYM))), unrelated)
        if instead is not None and len(rows := of_one_term(pairs)):
            if unrelated not in (None, instead):
                ruled_out[unrelated] = True
            probabilities[rows, instead] += probabilities[rows] @ ruled_out
            probabilities[rows] *= ~ruled_out
            labels[rows] = probabilities[rows].argmax(axis=1)

    def _strange(self, pairs: Pairs) -> Array:
        """Whether a pair has a term that is unlike all the labelled ones."""
        terms = pairs.terms
        is_strange = np.zeros(len(terms.rows), bool)
        if self.mixture and len(new := np.flatnonzero(terms.read("nodes") < 0)):
            own = likeness(Terms(terms.table, terms.rows[new], terms.texts), self.known_terms)
            is_strange[new] = own < self.mixture.least_likeness
        return _of_pairs(pairs, is_strange)


def _of_pairs(pairs: Pairs, marks: Array) -> Array:
    """Whether either term is marked."""
    return marks[pairs.subjects] | marks[pairs.objects]

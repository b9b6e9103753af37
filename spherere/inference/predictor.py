"""A model's answer for a batch of pairs: screen, prior, SphereRE vector, classifier, encoder, decision."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spherere.inference.decider import Decider
from spherere.inference.encoder import load_encoder
from spherere.inference.lexicon import Block, Lexicon
from spherere.inference.placement import Frame
from spherere.inference.prior import PriorNetworks
from spherere.inference.screen import Screen
from spherere.method.arrays import Array, grouping
from spherere.method.classifier import classifier_features
from spherere.method.features import Knowledge, PairFeatures, Pairs, familiarity
from spherere.method.inputs import Inputs
from spherere.method.network import Weights, as_weights, log_probabilities
from spherere.storage.model import ModelFiles
from spherere.storage.shards import Shards

ANSWERERS = ("screen", "classifier", "encoder")  # each is asked only where the one before is unsure
_BLIND_TRUST = 0.02  # how much of its opinion the model keeps for a term that has no vector


class Answers(NamedTuple):
    relations: Array
    probabilities: Array
    undecided: Array
    missing_vector: Array
    unseen_terms: Array
    answered_by: Array  # places in ANSWERERS
    vectors: Array
    prior: Array

    @property
    def confidence(self) -> Array:
        return np.take_along_axis(self.probabilities, self.relations[:, None], axis=1)[:, 0]


class Placed(NamedTuple):
    """A block's priors and vectors, where walks have made them beforehand."""

    log_prior: Array
    vectors: Array


@dataclass(frozen=True)
class Predictor:
    model: ModelFiles
    device: str = "cpu"
    memory_mb: int = 512

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.model.parts["space"], self.model.parts["graph"])

    @cached_property
    def known_terms(self) -> Shards:
        return self.model.known_terms()

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.model.parts["projections"], self.model.parts["anchors"])

    @cached_property
    def batch(self) -> int:
        return self.lexicon.batch_size(self.memory_mb)

    @cached_property
    def _prior(self) -> PriorNetworks:
        return PriorNetworks(self.model.parts["prior"].read_arrays(), self.device)

    @cached_property
    def _classifier(self) -> Weights:
        return as_weights(self.model.parts["classifier"].read_arrays(), self.device)

    @cached_property
    def _decider(self) -> Decider:
        model, share = self.model, self.model.config.decision.unrelated_share
        return Decider(model.parts["decision"].read_arrays(), model.unrelated, share)

    @cached_property
    def _screen(self) -> Screen | None:
        model, tolerance = self.model, self.model.config.decision.screen_tolerance
        if "screen" not in model.parts or model.unrelated is None:
            return None
        return Screen(model.parts["screen"].read_arrays(), self.lexicon.knowledge, model.unrelated, tolerance)

    def log_prior(
        self, pairs: Pairs, knowledge: Knowledge | None = None, members: Array | None = None
    ) -> Array:
        """`knowledge` and `members` stand in for the model's own, to rehearse on hidden terms."""
        knowledge = knowledge or self.lexicon.knowledge
        return self._log_prior(pairs, knowledge, familiarity(knowledge, pairs), members)

    def _log_prior(
        self, pairs: Pairs, knowledge: Knowledge, known: Array, members: Array | None = None
    ) -> Array:
        prior = np.empty((len(known), len(self.model.relations)), np.float32)
        for rows, features in PairFeatures(knowledge, pairs, self.model.config.features).batches():
            inputs = Inputs(pairs.terms.vectors, pairs.subjects[rows], pairs.objects[rows], features)
            prior[rows] = self._prior(inputs, known[rows], None if members is None else members[rows])
        return prior

    def block_log_prior(self, block: Block, rows: Array | None = None) -> Array:
        rows = np.arange(len(block)) if rows is None else rows
        prior = np.empty((len(block), len(self.model.relations)), np.float32)
        for batch, pairs in block.batches(self.batch, block.by_subject(rows)):
            prior[batch] = self.log_prior(pairs)
        return prior[rows]

    def answer(self, block: Block, placed: Placed | None = None, embedded: Array | bool = True) -> Answers:
        """Only the rows that `embedded` marks are sure to get their vectors."""
        config, every = self.model.config, block.pairs(slice(None))
        if placed is None and config.placement.way == "walks":
            placed = self._walked(block)
        prior = np.empty((len(block), len(self.model.relations)), np.float32)
        vectors = np.zeros((len(block), config.skipgram.dimension), np.float32)
        dismissed = self._dismiss(every, prior)
        beliefs, answered_by = prior.copy(), (~dismissed).astype(np.int8)
        for rows, pairs in block.batches(self.batch, block.by_subject(np.flatnonzero(~dismissed))):
            given = placed and Placed(placed.log_prior[rows], placed.vectors[rows])
            prior[rows], vectors[rows], beliefs[rows] = self._classify(pairs, given)
            if len(unsure := self._for_encoder(beliefs[rows])):
                rows, pairs = rows[unsure], pairs.take(unsure)
                beliefs[rows], answered_by[rows] = self._with_encoder(pairs, beliefs[rows]), 2
                if placed is None:  # the fused belief is the better prior
                    vectors[rows] = self._fold_in(pairs, beliefs[rows])
        for rows, pairs in block.batches(self.batch, block.by_subject(np.flatnonzero(dismissed & embedded))):
            vectors[rows] = self._fold_in(pairs, prior[rows])

        probabilities = self._decider.probabilities(beliefs)
        missing = ~(every.terms.found[every.subjects] & every.terms.found[every.objects])
        probabilities[missing] = _BLIND_TRUST * probabilities[missing] + (1 - _BLIND_TRUST) / beliefs.shape[1]
        unseen = np.add(*~every.seen.T, dtype=np.int8)
        answers = Answers(
            self._decider.labels(beliefs),
            probabilities,
            missing,
            missing,
            unseen,
            answered_by,
            vectors,
            np.exp(prior),
        )
        return answers._replace(undecided=missing | (answers.confidence < config.decision.min_confidence))

    def _walked(self, block: Block) -> Placed:
        config, prior = self.model.config, self.block_log_prior(block)
        subjects = block.subject_vectors(np.arange(len(block)))
        settings = config.walks, config.block_skipgram, config.seed
        return Placed(prior, self.frame.walk(subjects, np.exp(prior), *settings, self.device))

    def _dismiss(self, pairs: Pairs, prior: Array) -> Array:
        """Mark the pairs for which the screen answers alone, and put its answers in `prior`."""
        dismissed = np.zeros(len(prior), bool)
        if self._screen:
            order = grouping(pairs.subjects)
            plain, opinions = self._screen(pairs.take(order))
            rows = order[plain]
            prior[rows] = opinions
            dismissed[rows] = self._decider.labels(opinions) == self.model.unrelated
            dismissed[rows[self._for_encoder(opinions)]] = False
        return dismissed

    def _classify(self, pairs: Pairs, placed: Placed | None) -> tuple[Array, Array, Array]:
        """The pairs' priors, their vectors, and the beliefs that follow from both."""
        known = familiarity(self.lexicon.knowledge, pairs)
        if placed is None:
            prior = self._log_prior(pairs, self.lexicon.knowledge, known)
            vectors = self._fold_in(pairs, prior)
        else:
            prior, vectors = placed
        dense, offset = classifier_features(self.model.config.classifier, prior, vectors, known)
        inputs = Inputs(pairs.terms.vectors, pairs.subjects, pairs.objects, dense)
        return prior, vectors, self._decider.calibrated(log_probabilities(self._classifier, inputs, offset))

    def _fold_in(self, pairs: Pairs, log_prior: Array) -> Array:
        return self.frame.fold_in(pairs.terms.vectors, pairs.subjects, np.exp(log_prior), pairs.keys)

    def _for_encoder(self, beliefs: Array) -> Array:
        if "encoder" not in self.model.parts:
            return np.arange(0)
        return self._decider.unsure(beliefs, self.model.config.encoder.sure_above)

    def _with_encoder(self, pairs: Pairs, beliefs: Array) -> Array:
        settings = self.model.config.encoder
        encoder = load_encoder(self.model.parts["encoder"], settings.templates, self.device)
        texts, ends = pairs.terms.texts, zip(pairs.subjects, pairs.objects, strict=True)
        opinion = encoder.log_probabilities(
            [(texts[subject], texts[object_]) for subject, object_ in ends], settings.sure_above
        )
        return self._decider.fused(beliefs, opinion)

"""A model's answer for a block of pairs: screen, prior, SphereRE vector, classifier, encoder, decision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spherere.components.classifier import ClassifierWeights
from spherere.components.classifier.predictor import ClassifierPredictor
from spherere.components.decision import DecisionRule
from spherere.components.decision.predictor import Decider
from spherere.components.encoder import EncoderWeights
from spherere.components.encoder.predictor import load_encoder
from spherere.components.prior import PriorWeights, Projections
from spherere.components.prior.predictor import PriorModel, PriorPredictor
from spherere.components.screen import ScreenWeights
from spherere.components.screen.predictor import Screen
from spherere.components.sphere import AnchorSet
from spherere.components.sphere.predictor import Frame, Placed
from spherere.features.pairs import familiarity
from spherere.inference.answers import Answerer, Answers
from spherere.inference.files import ModelFiles
from spherere.method.arrays import Array, grouping
from spherere.storage.shards import Shards
from spherere.terms.artifacts import TermGraph, TermSpace
from spherere.terms.lexicon import Lexicon
from spherere.terms.table import Block, Pairs

_BLIND_TRUST = 0.02  # how much of its opinion the model keeps for a term that has no vector


def prior_of(model: ModelFiles) -> PriorModel:
    return PriorModel(
        Lexicon(model.part(TermSpace), model.part(TermGraph)), model.part(PriorWeights), model.groups
    )


def frame_of(model: ModelFiles) -> Frame:
    return Frame(model.part(Projections), model.part(AnchorSet))


@dataclass(frozen=True)
class Predictor:
    """Each component is loaded when it is first needed."""

    model: ModelFiles
    device: str = "cpu"
    memory_mb: int = 512

    @cached_property
    def prior(self) -> PriorPredictor:
        return PriorPredictor(prior_of(self.model), self.device, self.memory_mb)

    @property
    def lexicon(self) -> Lexicon:
        return self.prior.model.lexicon

    @cached_property
    def known_terms(self) -> Shards:
        return self.model.known_terms()

    @cached_property
    def frame(self) -> Frame:
        return frame_of(self.model)

    @cached_property
    def _classifier(self) -> ClassifierPredictor:
        return ClassifierPredictor(
            self.model.part(ClassifierWeights).load(), self.model.config.classifier, self.device
        )

    @cached_property
    def _decider(self) -> Decider:
        model = self.model
        return Decider(
            model.part(DecisionRule).load(), model.unrelated, model.config.decision.unrelated_share
        )

    @cached_property
    def _screen(self) -> Screen | None:
        model, tolerance = self.model, self.model.config.decision.screen_tolerance
        if not model.has(ScreenWeights) or model.unrelated is None:
            return None
        weights = model.part(ScreenWeights).load()
        return Screen(weights, self.lexicon.knowledge, model.screen_groups, model.unrelated, tolerance)

    def answer(self, block: Block, placed: Placed | None = None, embedded: Array | bool = True) -> Answers:
        """Only the rows that `embedded` marks are sure to get their vectors."""
        config, every, batch = self.model.config, block.pairs(slice(None)), self.prior.batch
        if placed is None and config.placement.way == "walks":
            placed = self._walked(block)
        prior = np.empty((len(block), len(self.model.relations)), np.float32)
        vectors = np.zeros((len(block), config.skipgram.dimension), np.float32)
        dismissed = self._dismiss(every, prior)
        beliefs, answered_by = prior.copy(), np.where(dismissed, Answerer.SCREEN, Answerer.CLASSIFIER)
        for rows, pairs in block.batches(batch, block.by_subject(np.flatnonzero(~dismissed))):
            given = placed and Placed(placed.log_prior[rows], placed.vectors[rows])
            prior[rows], vectors[rows], beliefs[rows] = self._classify(pairs, given)
            if len(unsure := self._for_encoder(beliefs[rows])):
                rows, pairs = rows[unsure], pairs.take(unsure)
                beliefs[rows], answered_by[rows] = self._with_encoder(pairs, beliefs[rows]), Answerer.ENCODER
                if placed is None:  # the fused belief is the better prior
                    vectors[rows] = self._fold_in(pairs, beliefs[rows])
        for rows, pairs in block.batches(batch, block.by_subject(np.flatnonzero(dismissed & embedded))):
            vectors[rows] = self._fold_in(pairs, prior[rows])

        probabilities, found = self._decider.probabilities(beliefs), every.terms.read("found")
        missing = ~(found[every.subjects] & found[every.objects])
        probabilities[missing] = _BLIND_TRUST * probabilities[missing] + (1 - _BLIND_TRUST) / beliefs.shape[1]
        answers = Answers(
            relations=self._decider.labels(beliefs),
            probabilities=probabilities,
            undecided=missing,
            missing_vector=missing,
            unseen_terms=np.add(*~every.seen().T, dtype=np.int8),
            answered_by=answered_by,
            vectors=vectors,
            prior=np.exp(prior),
        )
        return answers._replace(undecided=missing | (answers.confidence < config.decision.min_confidence))

    def _walked(self, block: Block) -> Placed:
        config, prior = self.model.config, self.prior.of_block(block)
        subjects = block.subject_vectors(np.arange(len(block)))
        return Placed(
            prior, self.frame.walk(subjects, np.exp(prior), config.sphere, config.seed, self.device)
        )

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
        prior = placed.log_prior if placed else self.prior.given(pairs, self.lexicon.knowledge, known)
        vectors = placed.vectors if placed else self._fold_in(pairs, prior)
        return prior, vectors, self._decider.calibrated(self._classifier(pairs.ends(), prior, vectors, known))

    def _fold_in(self, pairs: Pairs, log_prior: Array) -> Array:
        return self.frame.fold_in(
            pairs.terms.read("vectors"), pairs.subjects, np.exp(log_prior), pairs.keys()
        )

    def _for_encoder(self, beliefs: Array) -> Array:
        if not self.model.has(EncoderWeights):
            return np.arange(0)
        return self._decider.unsure(beliefs, self.model.config.encoder.sure_above)

    def _with_encoder(self, pairs: Pairs, beliefs: Array) -> Array:
        settings = self.model.config.encoder
        encoder = load_encoder(self.model.part(EncoderWeights), settings.templates, self.device)
        return self._decider.fused(beliefs, encoder.log_probabilities(pairs.texts(), settings.sure_above))

"""What a model makes of pairs in the order given: screen, prior, SphereRE vector, classifier, encoder."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spherere.components.classifier import ClassifierWeights
from spherere.components.classifier.predictor import ClassifierPredictor
from spherere.components.decision import DecisionRule
from spherere.components.decision.predictor import Decider
from spherere.components.encoder import EncoderWeights
from spherere.components.encoder.predictor import fused_with_encoder, load_encoder
from spherere.components.mixture import Estimate, MixtureWeights
from spherere.components.mixture.predictor import MixturePredictor, Sample, lettered, mixture_inputs
from spherere.components.prior import PriorWeights, Projections, TextlessWeights
from spherere.components.prior.predictor import PriorModel, PriorPredictor
from spherere.components.screen import ScreenWeights
from spherere.components.screen.predictor import Screen
from spherere.components.sphere import AnchorSet
from spherere.components.sphere.predictor import Frame, Placed
from spherere.features.pairs import PairFeatures, familiarity
from spherere.inference.answers import Answerer
from spherere.inference.files import ModelFiles
from spherere.method.arrays import Array, grouping
from spherere.method.decision import unsure_rows
from spherere.method.inputs import Inputs
from spherere.terms.artifacts import TermGraph, TermSpace
from spherere.terms.lexicon import Lexicon
from spherere.terms.table import Block, Pairs

SURE = 1e6  # the trust in an answer that the other order must follow
_HOPELESS = 0.6  # a chance of being unrelated, above which the encoder seldom finds a relation


def prior_of(model: ModelFiles) -> PriorModel:
    lexicon = Lexicon(model.part(TermSpace), model.part(TermGraph))
    textless = model.part(TextlessWeights) if model.has(TextlessWeights) else None
    return PriorModel(lexicon, model.part(PriorWeights), textless, model.groups)


def frame_of(model: ModelFiles) -> Frame:
    return Frame(model.part(Projections), model.part(AnchorSet))


def mixture_of(model: ModelFiles, device: str = "cpu") -> MixturePredictor:
    return MixturePredictor(model.part(MixtureWeights).load(), model.unrelated, device)


class Opinions(NamedTuple):
    probabilities: Array  # of the model's labels
    trust: Array
    answered_by: Array
    log_prior: Array
    vectors: Array  # of the pairs that the screen did not answer


@dataclass(frozen=True)
class Components:
    """Each is loaded when it is first needed."""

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
    def frame(self) -> Frame:
        return frame_of(self.model)

    @cached_property
    def mixture(self) -> MixturePredictor | None:
        return mixture_of(self.model, self.device) if self.model.has(MixtureWeights) else None

    @cached_property
    def _classifier(self) -> ClassifierPredictor:
        return ClassifierPredictor(
            self.model.part(ClassifierWeights).load(), self.model.config.classifier, self.device
        )

    @cached_property
    def _rule(self) -> DecisionRule:
        return self.model.part(DecisionRule).load()

    @cached_property
    def _screen(self) -> Screen | None:
        model, tolerance = self.model, self.model.config.decision.screen_tolerance
        if not model.has(ScreenWeights) or model.unrelated is None:
            return None
        weights = model.part(ScreenWeights).load()
        return Screen(weights, self.lexicon.knowledge, model.screen_groups, model.unrelated, tolerance)

    def _decider(self, estimate: Estimate) -> Decider:
        share = self.model.config.decision.unrelated_share
        if estimate and self.mixture:
            share = self.mixture.unrelated_share(estimate)
        return Decider(self._rule, self.model.unrelated, share)

    def handicaps(self, estimate: Estimate) -> Array:
        """By how much each label must lead, in log odds."""
        is_unrelated = np.arange(len(self.model.labels.relations)) == self.model.unrelated
        return is_unrelated * (0 if estimate else self._decider(estimate).handicap)

    def sample(self, pairs: Pairs) -> Sample:
        """What shows the kind of collection. The encoder would cost more than it adds to that."""
        assert self.mixture
        prior, ratios, _ = self._first_look(pairs, None, ())
        beliefs = self._beliefs(pairs, prior, self.fold_in(pairs, prior), self._decider(()))
        return Sample(self.mixture.with_beliefs(ratios, beliefs), beliefs)

    def opinions(self, block: Block, estimate: Estimate, placed: Placed | None = None) -> Opinions:
        model, decider, count = self.model, self._decider(estimate), len(block)
        found = Opinions(
            np.zeros((count, len(model.labels.relations)), np.float32),
            np.full(count, SURE),
            np.full(count, Answerer.CLASSIFIER),
            np.empty((count, len(model.relations)), np.float32),
            np.zeros((count, model.config.skipgram.dimension), np.float32),
        )
        dismissed = self._dismiss(block.pairs(slice(None)), estimate, decider, found.log_prior)
        found.answered_by[dismissed] = Answerer.SCREEN
        found.probabilities[dismissed] = self._probabilities(found.log_prior[dismissed], None, (), decider)
        for rows, pairs in block.batches(self.prior.batch, block.by_subject(np.flatnonzero(~dismissed))):
            prior, ratios, plain = self._first_look(
                pairs, placed.log_prior[rows] if placed else None, estimate
            )
            found.log_prior[rows] = prior
            found.trust[rows] = self.mixture.trust(ratios) if self.mixture else 1
            if plain.any():
                self._answer_by_mixture(found, rows[plain], ratios[plain], estimate)
                rows, pairs, prior, ratios = rows[~plain], pairs.take(~plain), prior[~plain], ratios[~plain]
            found.vectors[rows] = vectors = placed.vectors[rows] if placed else self.fold_in(pairs, prior)
            beliefs = self._beliefs(pairs, prior, vectors, decider)
            probabilities = self._probabilities(beliefs, ratios, estimate, decider)
            unsure = self._for_encoder(beliefs, probabilities if estimate else None, decider)
            if self.mixture and self._dismissed_below(estimate):
                unsure = unsure[probabilities[unsure, self.mixture.unrelated] <= _HOPELESS]
            if len(unsure):
                doubted, pairs = rows[unsure], pairs.take(unsure)
                fused = self._with_encoder(pairs, beliefs[unsure], estimate, decider)
                probabilities[unsure] = self._probabilities(fused, ratios[unsure], estimate, decider)
                found.answered_by[doubted] = Answerer.ENCODER
                if placed is None:  # the fused belief is the better prior
                    found.vectors[doubted] = self.fold_in(pairs, fused)
            found.probabilities[rows] = probabilities
        return found

    def _answer_by_mixture(self, found: Opinions, rows: Array, ratios: Array, estimate: Estimate) -> None:
        """Only a surely random pair also settles its other order."""
        assert self.mixture
        found.answered_by[rows] = Answerer.SCREEN
        found.probabilities[rows] = self.mixture.probabilities(ratios, estimate)
        is_random = self.mixture.chance_of_random(ratios, estimate) > 1 - self._dismissed_below(estimate)
        found.trust[rows[is_random]] = SURE

    def _probabilities(
        self, beliefs: Array, ratios: Array | None, estimate: Estimate, decider: Decider
    ) -> Array:
        if estimate and self.mixture and ratios is not None:
            return self.mixture.probabilities(self.mixture.with_beliefs(ratios, beliefs), estimate)
        added = len(self.model.labels.relations) - beliefs.shape[1]
        return np.pad(decider.probabilities(beliefs), [(0, 0), (0, added)])

    def _dismissed_below(self, estimate: Estimate) -> float:
        config = self.model.config
        may_skip = config.decision.screen_tolerance and config.encoder.sure_above < 1
        return config.decision.dismiss_below if estimate and may_skip else 0

    def _plain_above(self, estimate: Estimate) -> float:
        """The chance of being unrelated above which the mixture answers alone."""
        return 1 - self.model.config.decision.mixture_below if self._dismissed_below(estimate) else 1

    def _dismiss(self, pairs: Pairs, estimate: Estimate, decider: Decider, prior: Array) -> Array:
        """Mark the pairs for which the screen answers alone, and put its answers in `prior`."""
        dismissed = np.zeros(len(prior), bool)
        if self._screen:
            order = grouping(pairs.subjects)
            doubt = self._dismissed_below(estimate)
            plain, opinions = self._screen(
                pairs.take(order), decider.unshifted(1 - doubt) if doubt else np.inf
            )
            rows = order[plain]
            prior[rows] = opinions
            dismissed[rows] = decider.labels(opinions) == self.model.unrelated
            dismissed[rows[self._for_encoder(opinions, None, decider)]] = False
        return dismissed

    def _first_look(
        self, pairs: Pairs, given: Array | None, estimate: Estimate
    ) -> tuple[Array, Array, Array]:
        """The pairs' priors, the mixture's ratios, and which pairs are plainly unrelated by those alone."""
        knowledge, ends, seen = self.lexicon.knowledge, pairs.ends(), pairs.seen()
        known, letters, ratios = familiarity(knowledge, pairs), lettered(pairs), []
        prior = np.empty((len(known), len(self.model.relations)), np.float32) if given is None else given
        plain, plain_above = np.zeros(len(known), bool), self._plain_above(estimate)
        for rows, features in PairFeatures(knowledge, pairs, self.model.groups).batches():
            if self.mixture:
                ratios.append(self.mixture.ratios(mixture_inputs(features, letters[rows], seen[rows])))
            else:
                ratios.append(np.empty((len(features), 0), np.float32))
            if given is not None:
                continue
            if self.mixture and plain_above < 1:
                chances = self.mixture.probabilities(ratios[-1], estimate)
                plain[rows] = chances[:, self.mixture.unrelated] > plain_above
                prior[rows] = self.mixture.beliefs(ratios[-1])
            asked = np.flatnonzero(~plain[rows])
            inputs = Inputs(features, ends.take(rows)).take(asked)
            prior[rows][asked] = self.prior.of_inputs(inputs, known[rows][asked])
        return prior, np.concatenate(ratios), plain

    def _beliefs(self, pairs: Pairs, prior: Array, vectors: Array, decider: Decider) -> Array:
        known = familiarity(self.lexicon.knowledge, pairs)
        return decider.calibrated(self._classifier(pairs.ends(), prior, vectors, known))

    def fold_in(self, pairs: Pairs, log_prior: Array) -> Array:
        return self.frame.fold_in(
            pairs.terms.read("vectors"), pairs.subjects, np.exp(log_prior), pairs.keys()
        )

    def _for_encoder(self, beliefs: Array, adapted: Array | None, decider: Decider) -> Array:
        """The rows in doubt. The encoder knows no hidden kind, so it cannot settle a doubt about those."""
        if not self.model.has(EncoderWeights):
            return np.arange(0)
        sure_above = self.model.config.encoder.sure_above
        if adapted is None:
            return decider.unsure(beliefs, sure_above)
        doubted = np.flatnonzero(adapted.max(axis=1) <= sure_above)
        return np.intersect1d(doubted, unsure_rows(beliefs, sure_above))

    def _with_encoder(self, pairs: Pairs, beliefs: Array, estimate: Estimate, decider: Decider) -> Array:
        settings = self.model.config.encoder
        encoder = load_encoder(self.model.part(EncoderWeights), settings.templates, self.device)
        return fused_with_encoder(encoder, pairs.texts(), beliefs, decider, settings, bool(estimate))

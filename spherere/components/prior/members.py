"""Trains one of the prior's networks, and asks it about the pairs that it was kept from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from spherere.components.prior import Prior, Projections
from spherere.components.prior.predictor import Expert, expert_columns
from spherere.features.group import BOTH, NEITHER
from spherere.features.pairs import hidden_terms, hide
from spherere.method.arrays import Array, keyed_rng, scramble
from spherere.method.inputs import Ends, Inputs
from spherere.method.network import Recipe, TermReading, as_weights, log_probabilities, to_float32
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import Labelled
from spherere.training.network import Examples, train_network
from spherere.training.session import TrainingRecord

BATCH = 4096
_SMALL_BELOW = 8000  # fewer labelled pairs overfit a second hidden layer
_PROJECTION_SCALE, _LOGISTIC_PROJECTION_SCALE, _GAP_SCALE = 0.55, 0.3, 0.3
_INFORMED_PROJECTION_SCALE = 0.2
_SEEN_SCALE = 0.3  # multiplies both scales for pairs with a seen term, where evidence tells more
_SEEN_COMPONENTS = 64  # of a term vector, that are read for pairs of two seen terms
_TAUGHT_HIDDEN, _ASKED_HIDDEN = 0.3, 0.12  # how often each term is hidden from the expert for one unseen
_TERM_GROUPS = 7  # hiding a seventh of the terms costs about as many pairs as one fold of four


@dataclass(frozen=True)
class Member:
    expert: Expert
    fold: int


@dataclass(frozen=True)
class Ensemble:
    """What the members share."""

    settings: Prior
    routed: bool  # whether there is more than one expert
    reads_gap: bool
    is_informed: bool  # by probes or a corpus
    reads_text: bool
    features: Shards  # of `fit.FeatureRows`
    projections: Stored[Projections]
    seed: int

    @property
    def members(self) -> list[Member]:
        experts = Expert if self.routed else [Expert.BOTH_SEEN]
        return [Member(expert, fold) for expert in experts for fold in range(self.settings.folds)]

    @property
    def needs(self) -> Array:
        return self.features.shard(0)["needs"].copy()

    def dense(self, rows: Array) -> Array:
        return self.features.take(rows, ["features"])["features"]


@dataclass(frozen=True)
class MemberOutput(Artifact):
    network: Mapping[str, Array]
    rows: Array  # the pairs that it was kept from
    log_prior: Array
    hidden: Array  # which of each pair's terms it was not shown


def _leans_on_features(ensemble: Ensemble, expert: Expert, pairs: int) -> bool:
    """Probes and patterns hold for any term. Its vector is worth learning only from many pairs."""
    return ensemble.is_informed and (expert == Expert.BOTH_UNSEEN or pairs < _SMALL_BELOW)


def _recipe(ensemble: Ensemble, expert: Expert, pairs: int) -> Recipe:
    settings = ensemble.settings
    recipe = Recipe(**settings.model_dump(exclude={"folds"}), layers=2)
    if not settings.hidden:  # the paper's logistic regression
        return replace(recipe, batch=256, weight_decay=0.01, term_dropout=0)
    if pairs < _SMALL_BELOW:
        recipe = replace(
            recipe, layers=1, batch=recipe.batch // 2, rate=recipe.rate / 2, min_steps=2 * recipe.min_steps
        )
    if _leans_on_features(ensemble, expert, pairs):
        recipe = replace(recipe, term_dropout=0.6, weight_decay=1.5, min_steps=4 * settings.min_steps)
    return recipe


def _reading(ensemble: Ensemble, expert: Expert, pairs: int) -> TermReading:
    matrices = ensemble.projections.load().projections
    projection_scale = (
        _INFORMED_PROJECTION_SCALE if _leans_on_features(ensemble, expert, pairs) else _PROJECTION_SCALE
    )
    if not ensemble.settings.hidden:
        projection_scale = _LOGISTIC_PROJECTION_SCALE
    gap_scale = _GAP_SCALE if ensemble.reads_gap else 0
    if not ensemble.routed or expert == Expert.BOTH_UNSEEN:
        return TermReading(matrices, projection_scale, gap_scale)
    if expert == Expert.BOTH_SEEN:
        matrices = matrices[:, :_SEEN_COMPONENTS, :_SEEN_COMPONENTS]
    return TermReading(matrices, projection_scale * _SEEN_SCALE, gap_scale * _SEEN_SCALE)


def _taught_and_asked(labelled: Labelled, member: Member, folds: int, seed: int) -> tuple[Array, Array]:
    rows = labelled.training
    if member.expert == Expert.BOTH_UNSEEN:  # a network remembers terms by their vectors too
        hidden = scramble(labelled.keys, seed) % max(_TERM_GROUPS, folds) == member.fold
        subject, object_ = hidden[labelled.subjects[rows]], hidden[labelled.objects[rows]]
        taught, asked = rows[~subject & ~object_], rows[subject & object_]
    else:
        own = labelled.slices[rows] % folds == member.fold
        taught, asked = rows[~own], rows[own]
    return taught if len(taught) else rows, asked  # with one fold, or very few pairs


@stage("Training the prior")
def train_prior(
    task: Task, member: Member, training: TrainingSet, ensemble: Ensemble
) -> tuple[Stored[MemberOutput], TrainingRecord]:
    labelled, seed = training.load(), ensemble.seed
    read = expert_columns(ensemble.needs, member.expert, ensemble.reads_text)
    needs = ensemble.needs[read]
    taught, asked = _taught_and_asked(labelled, member, ensemble.settings.folds, seed)

    def visible(rows: Array, share: float) -> tuple[Array, Array]:
        dense = ensemble.dense(rows)
        dense = to_float32(dense if read.all() else dense.compress(read, axis=1))
        if member.expert != Expert.ONE_UNSEEN:
            return dense, np.full(
                len(rows), BOTH if member.expert == Expert.BOTH_UNSEEN else NEITHER, np.uint8
            )
        # Keyed on the batch, so that a resumed run hides the same terms.
        hidden = hidden_terms(len(rows), share, keyed_rng(seed, "hide", member.fold, *rows[:4].tolist()))
        return hide(dense, needs, hidden), hidden

    ends = Ends(training.lexicon.known.node_vectors, labelled.subjects, labelled.objects)
    weights, record = train_network(
        Examples(
            training.classes, labelled.relations, lambda rows: (visible(rows, _TAUGHT_HIDDEN)[0], None), ends
        ),
        taught,
        _recipe(ensemble, member.expert, len(labelled.training)),
        int(keyed_rng(seed, "prior", task.block).integers(2**31)),
        task.training(),
        _reading(ensemble, member.expert, len(labelled.training)),
    )
    network = as_weights(weights, task.device)
    log_prior, hidden = np.empty((len(asked), training.classes), np.float32), np.empty(len(asked), np.uint8)
    for start in range(0, len(asked), BATCH):
        part = slice(start, start + BATCH)
        dense, hidden[part] = visible(asked[part], _ASKED_HIDDEN)
        log_prior[part] = log_probabilities(network, Inputs(dense, ends.take(asked[part])))
    return task.save(MemberOutput(weights, asked, log_prior, hidden)), record

"""A flat list has no vocabulary to rehearse on, so a pair model judges each term's candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from spherere.components.mixture import Estimate
from spherere.components.mixture.predictor import SAMPLE_PAIRS
from spherere.inference.files import ModelFiles
from spherere.inference.loaded import LoadedModel
from spherere.method.arrays import Array, keyed_rng
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.terms.shapes import Shape
from spherere.terms.sources import Source
from spherere.vocabulary.discovery.catalogue import PARENT
from spherere.vocabulary.discovery.lists import Scored
from spherere.vocabulary.discovery.scene import Scene
from spherere.vocabulary.discovery.search import Searcher
from spherere.vocabulary.discovery.stages import Described, joined_scores, own_share
from spherere.vocabulary.discovery.statements import label_tables
from spherere.vocabulary.discovery.tables import best_columns, scaled, sparse, spread, strongest, values_at
from spherere.vocabulary.discovery.words import IN_DEFINITION, IN_LABEL

_CANDIDATES, _MOST_PARENTS = 24, 8
# Of `kind_signs`, as benchmarks/drafts.py fits them.
_WEIGHTS = [0.41, -0.19, 3.32, -3.51, 1.27, -2.37, -1.58, -2.6, 0.55, 4.76, 0.96, -0.09, 1.18, -0.41, -5.62]
_STATED_KIND, _STATED_SAME = 2, 3  # in log odds, for the log of how often a corpus says so; not fitted
# How often a kind is right that one sentence states, or two, or more: model-labelled, on 120 from astronomy.
_RIGHT_IF_STATED = np.array([0, 0.55, 0.8, 0.88])
_SURE = 1e-4
_LEAST_PARENT = 0.25
_LEAST_DIRECT = 0.1  # of its confidence, that a link keeps which two others imply


@dataclass(frozen=True)
class Judge:
    model: ModelFiles
    sources: Sequence[Source]

    def loaded(self, task: Task, estimate: Estimate | None = None) -> LoadedModel:
        config = self.model.config
        mixture = config.mixture.model_copy(update={"estimate": estimate})
        # WordNet's sense of a word need not be the list's.
        decision = config.decision.model_copy(update={"trust_listed": False, "consistent": bool(estimate)})
        own = config.model_copy(update={"job": task.job, "mixture": mixture, "decision": decision})
        return LoadedModel(self.model, own, self.sources, task.device)


def candidates(scene: Scene, terms: Array) -> tuple[Array, Array, pa.Table]:
    """Each term with its nearest, and with those that its label or its definition names."""
    description, size = scene.description, scene.catalogue.size
    cosines, near = Searcher(description.vectors[:size], scene.listed)(terms, _CANDIDATES)
    votes = spread(near, cosines + 2, size)
    for place in (*IN_LABEL, *IN_DEFINITION):
        votes = votes + 3 * scaled(description.words[place][terms], columns=scene.listed)
    stated = label_tables(scene.catalogue)
    for name in ("narrower", "same") if stated else ():
        votes = votes + 3 * scaled(stated[name][terms].sign(), columns=scene.listed)
    others = best_columns(votes, _CANDIDATES)
    rows, places = np.nonzero((others >= 0) & (others != terms[:, None]))
    ends = terms[rows], others[rows, places]
    labels = scene.catalogue.labels.strings
    return *ends, pa.table([labels.take(end).cast(pa.string()) for end in ends], ["subject", "object"])


@stage("Finding what kind of list it is")
def estimate_list(task: Task, described: Described, judge: Judge) -> Estimate:
    scene = described.scene()
    terms = keyed_rng(0, "drafted").permutation(np.flatnonzero(scene.listed))[: SAMPLE_PAIRS // _CANDIDATES]
    return judge.loaded(task).estimate(candidates(scene, terms.astype(np.int32))[2])


@stage("Judging each term's candidates")
def judge_terms(
    task: Task, _: int, described: Described, judge: Judge, estimate: Estimate
) -> tuple[Stored[Scored], Stored[Scored]]:
    """The chances that a candidate is a synonym, and that it is a kind."""
    scene, model = described.scene(), judge.loaded(task, estimate)
    terms, others, pairs = candidates(scene, own_share(task, np.flatnonzero(scene.listed)).astype(np.int32))
    same, narrower, broader = _stated(scene, terms, others)
    synonyms = expit(
        logit(_chances(model, pairs, Shape.SYNONYM).clip(_SURE, 1 - _SURE)) + _STATED_SAME * same
    )
    odds = kind_signs(scene, judge.loaded(task, ()), terms, others, pairs) @ _WEIGHTS
    times = np.rint(np.expm1(narrower) - np.expm1(broader)).astype(int)
    kinds = np.maximum(
        expit(odds + _STATED_KIND * (narrower - broader)), _RIGHT_IF_STATED.take(times, mode="clip")
    )
    return task.save(_scored(terms, others, synonyms), "synonyms"), task.save(_scored(terms, others, kinds))


def _chances(model: LoadedModel, pairs: pa.Table, shape: Shape) -> Array:
    column = model.files.shapes.index(shape)
    return np.concatenate([np.zeros(0), *(each.probabilities[:, column] for each in model.answers(pairs))])


def kind_signs(scene: Scene, model: LoadedModel, terms: Array, others: Array, pairs: pa.Table) -> Array:
    """(pairs, signs) that the other is a kind of the term's.

    In a special field the model takes most pairs for siblings, so the list's own words speak too.
    """
    description, size = scene.description, scene.catalogue.size
    words, vectors = description.words["words"][:size], description.vectors[:size]
    turned = pairs.select([1, 0]).rename_columns(pairs.column_names)
    beliefs = [logit(_chances(model, each, Shape.HIERARCHY).clip(0.01, 0.99)) for each in (pairs, turned)]
    # How much of each label, by the rarity of its words, the other holds.
    held = [
        words[own].power(2).multiply(words[other].sign()).sum(axis=1)
        for own, other in ((others, terms), (terms, others))
    ]
    places = [values_at(description.words[place][terms], others[:, None])[:, 0] > 0 for place in IN_LABEL]
    named = sum(description.words[place][:size].sign().sum(axis=0) for place in IN_LABEL)
    lengths = np.log1p(np.diff(words.indptr))
    return np.column_stack([
        *beliefs, *held, held[0] > 0.999, *places, np.einsum("nd,nd->n", vectors[terms], vectors[others]),
        np.log1p(named)[others], np.log1p(named)[terms], lengths[others], lengths[terms], np.ones(len(terms)),
    ])  # fmt: skip


def _stated(scene: Scene, terms: Array, others: Array) -> list[Array]:
    """log(1 + n) of how often a corpus calls the term the same as the other, narrower, and broader."""
    if not (tables := label_tables(scene.catalogue)):
        return [np.zeros(len(terms))] * 3
    return [values_at(tables[name][terms], others[:, None])[:, 0] for name in ("same", "narrower", "broader")]


def _scored(terms: Array, others: Array, chances: Array) -> Scored:
    marks, logits = np.zeros(len(terms), bool), logit(chances.clip(_SURE, 1 - _SURE))
    signs = np.column_stack([logits, np.zeros(len(terms))]).astype(np.float32)
    return Scored(terms, terms, others, ~marks, np.full(len(terms), PARENT, np.int16), signs, marks, marks)


@stage("Preferring the nearest kinds")
def prefer_direct(task: Task, places: Sequence[Stored[Scored]], described: Described) -> Stored[Scored]:
    """A poodle is an animal, but its parent is dog. A term with no likely parent stays at the top."""
    scored, size = joined_scores(places), described.catalogue.load().size
    chances = expit(scored.signs[:, 0])
    links = strongest(sparse(scored.terms, scored.candidates, (size, size), chances), _MOST_PARENTS).power(4)
    implied = values_at((links @ links)[scored.terms], scored.candidates[:, None])[:, 0] ** 0.25
    direct = chances * np.maximum(1 - implied, _LEAST_DIRECT)
    is_placed = np.isin(scored.terms, scored.terms[chances >= _LEAST_PARENT])
    return task.save(_scored(scored.terms, scored.candidates, direct).take(is_placed))

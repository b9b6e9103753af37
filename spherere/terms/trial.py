"""Tries the probes on a sample of the labelled pairs. Where they do not help, no more terms are probed."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import cross_val_predict
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

from spherere.method import probes
from spherere.method.arrays import Array, keyed_rng, rank_in_group
from spherere.method.neighbours import part_cosines
from spherere.method.space import embed, fit_space
from spherere.method.spelling import code_points, spelling_features
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.terms.labelled import LabelledFile
from spherere.terms.raw import RawVectors
from spherere.terms.sources import Source

_PAIRS, _TASKS, _FOLDS = 600, 4, 5
_PENALTY = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample(Artifact):
    terms: Array  # among the labelled ones
    subjects: Array  # among `terms`
    objects: Array
    classes: Array


@dataclass(frozen=True)
class Verdict:
    """The probes' gain in the log likelihood of a pair that the regression was not fitted to."""

    pairs: int
    gain: float
    standard_error: float

    @property
    def helps(self) -> bool:
        return self.gain > self.standard_error


def tried_sources(
    runner: Runner, file: LabelledFile, sources: Sequence[Source]
) -> tuple[list[Source], Verdict | None]:
    """The sources that are worth asking."""
    of_vectors = [source for source in sources if not source.IS_PROBED]
    if len(of_vectors) == len(sources):
        return of_vectors, None
    sample, terms = runner.one(sample_pairs, file)
    raw = runner.map(probe_sample, range(min(_TASKS, terms)), file, sample, sources)
    verdict = runner.one(judge_probes, file, sample, raw) if raw else Verdict(0, 0, 0)
    if not verdict.helps:
        log.info("The probes do not help on a sample of the labelled pairs, so they are left out")
    return list(sources) if verdict.helps else of_vectors, verdict


@stage("Sampling pairs to try the probes on")
def sample_pairs(task: Task, file: LabelledFile) -> tuple[Stored[Sample], int]:
    """As many of each relation. Where no label means unrelated, some pairs with their objects swapped do."""
    labelled, relations = file.pairs.load(), len(file.labels.relations)
    rng = keyed_rng(0, "trial")
    edges = labelled.edges(rng.permutation(labelled.training))
    edges = edges[np.argsort(rank_in_group(edges[:, 2], np.arange(len(edges))), kind="stable")[:_PAIRS]]
    if file.labels.unrelated is None:
        swapped = np.column_stack([edges[:, 0], rng.permutation(edges[:, 1]), np.full(len(edges), relations)])
        edges = np.concatenate([edges, swapped[::relations]])
    edges = edges[np.bincount(edges[:, 2])[edges[:, 2]] >= _FOLDS]
    if len(np.unique(edges[:, 2])) < 2:  # nothing to tell apart
        edges = edges[:0]
    terms, places = np.unique(edges[:, :2], return_inverse=True)
    return task.save(Sample(terms, places[:, 0].copy(), places[:, 1].copy(), edges[:, 2].copy())), len(terms)


@stage("Probing a sample of the labelled terms")
def probe_sample(
    task: Task, share: int, file: LabelledFile, sample: Stored[Sample], sources: Sequence[Source]
) -> Stored[RawVectors]:
    labelled, terms = file.pairs.load(), np.array_split(sample.load().terms, task.blocks)[share]
    keys, texts = labelled.keys[terms], labelled.texts[terms]
    return task.save(RawVectors.of_terms(keys, texts, sources, task.cache, task.device))


@stage("Trying the probes")
def judge_probes(
    task: Task, file: LabelledFile, stored: Stored[Sample], parts: Sequence[Stored[RawVectors]]
) -> Verdict:
    sample, raw = stored.load(), RawVectors.joined([part.load() for part in parts])
    assert raw.probe is not None
    ends, space = (sample.subjects, sample.objects), fit_space(raw.vectors, 2)
    cosines = part_cosines(embed(space, raw.vectors).sources, space.bounds, *ends)
    spelling = spelling_features(*code_points(file.pairs.load().texts[sample.terms]), *ends)
    probed = probes.centred(raw.probe, probes.fit_centre(raw.probe))
    columns = [values for _, values in probes.pair_columns(probed, *ends)]
    without = _log_likelihoods([cosines, spelling], sample.classes)
    gains = _log_likelihoods([cosines, spelling, *columns], sample.classes) - without
    return Verdict(len(gains), float(gains.mean()), float(gains.std() / len(gains) ** 0.5))


def _log_likelihoods(columns: Sequence[Array], classes: Array) -> Array:
    regression = make_pipeline(StandardScaler(), LogisticRegression(alpha=_PENALTY, max_iter=1000))
    _, numbers = np.unique(classes, return_inverse=True)
    chances = cross_val_predict(regression, np.hstack(columns), numbers, cv=_FOLDS, method="predict_proba")
    return np.log(chances[np.arange(len(numbers)), numbers] + 1e-9)

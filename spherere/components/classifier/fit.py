"""Trains Algorithm 2's classifier, and asks it about the held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spherere.components.classifier import Classifier, ClassifierWeights
from spherere.components.classifier.predictor import ClassifierPredictor, classifier_features
from spherere.components.prior import HeldOutPriors, Projections
from spherere.components.sphere.placement import LabelledVectors
from spherere.method.arrays import Array
from spherere.method.decision import blend, fit_blend
from spherere.method.inputs import Ends
from spherere.method.network import Recipe, TermReading
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.terms.fit import TrainingSet
from spherere.training.network import Examples, train_network
from spherere.training.session import TrainingRecord

_PROJECTION_SCALE = 0.4


@dataclass(frozen=True)
class ClassifierData:
    training: TrainingSet
    projections: Stored[Projections]
    priors: Stored[HeldOutPriors]
    vectors: LabelledVectors
    settings: Classifier


@dataclass(frozen=True)
class Beliefs(Artifact):
    """The classifier's, about the held-out pairs."""

    calibration: Array
    rows: Array
    calibrated: Array


@dataclass(frozen=True)
class FittedClassifier:
    weights: Stored[ClassifierWeights]
    beliefs: Stored[Beliefs]
    held_out: int
    records: Sequence[TrainingRecord]


def fit_classifier(
    runner: Runner, data: ClassifierData, workers: int, seed: int, calibrated: bool
) -> FittedClassifier:
    ranks = runner.train(train_classifier, workers, data, seed)
    (weights,) = (weights for weights, _ in ranks if weights)
    beliefs, count = runner.one(calibrate, data, weights, calibrated)
    return FittedClassifier(weights, beliefs, count, [record for _, record in ranks])


@stage("Training the classifier")
def train_classifier(
    task: Task, data: ClassifierData, seed: int
) -> tuple[Stored[ClassifierWeights] | None, TrainingRecord]:
    labelled, priors, settings = data.training.load(), data.priors.load(), data.settings
    recipe, terms = Recipe(**settings.model_dump(exclude={"vector_scale", "on_prior"})), None
    if not settings.on_prior:  # the paper's classifier
        recipe = replace(recipe, batch=256, dropout=0.4, term_dropout=0.15)
        terms = TermReading(data.projections.load().projections, _PROJECTION_SCALE)

    def features(rows: Array) -> tuple[Array, Array | None]:
        return classifier_features(
            settings, priors.log_prior[rows], data.vectors.take(rows), priors.known[rows]
        )

    ends = Ends(data.training.lexicon.known.node_vectors, labelled.subjects, labelled.objects)
    examples = Examples(data.training.classes, labelled.relations, features, ends)
    weights, record = train_network(examples, labelled.taught, recipe, seed, task.training(), terms)
    return None if task.collective.rank else task.save(ClassifierWeights(weights)), record


@stage("Calibrating the classifier")
def calibrate(
    task: Task, data: ClassifierData, weights: Stored[ClassifierWeights], calibrated: bool
) -> tuple[Stored[Beliefs], int]:
    labelled, priors = data.training.load(), data.priors.load()
    rows = np.flatnonzero(labelled.held_out)
    ends = Ends(data.training.lexicon.known.node_vectors, labelled.subjects[rows], labelled.objects[rows])
    classifier = ClassifierPredictor(weights.load(), data.settings, task.device)
    raw = classifier(ends, priors.log_prior[rows], data.vectors.take(rows), priors.known[rows])
    used = slice(None if calibrated else 0)  # fitted to nothing, the blend changes nothing
    coefficients = fit_blend([raw[used]], labelled.relations[rows][used], [1])
    return task.save(Beliefs(coefficients, rows, blend(coefficients, [raw]))), len(rows)

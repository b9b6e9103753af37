"""Fine-tunes the pair encoder, and asks it about the held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.classifier.fit import Beliefs, FittedClassifier
from spherere.components.encoder import Encoder, EncoderWeights
from spherere.components.encoder.predictor import load_encoder, weights_of
from spherere.components.encoder.training import fine_tune, pretrained_encoder
from spherere.components.prior import HeldOutPriors
from spherere.method.arrays import Array
from spherere.method.decision import unsure_rows
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.terms.fit import TrainingSet
from spherere.terms.sources import Source
from spherere.terms.sources.model_folder import checked_folder
from spherere.training.session import TrainingRecord

_OPINIONS_PER_BLOCK, _MOST_BLOCKS = 128, 8


@dataclass(frozen=True)
class Opinions(Artifact):
    log_probabilities: Array


@dataclass(frozen=True)
class FittedEncoder:
    weights: Stored[EncoderWeights]
    opinions: Sequence[Stored[Opinions]]  # of the held-out pairs that the classifier is unsure of
    records: Sequence[TrainingRecord]


def fit_encoder(
    runner: Runner,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    classifier: FittedClassifier,
    source: Source,
    settings: Encoder,
    workers: int,
    seed: int,
) -> FittedEncoder:
    if workers > 1:  # a refusal on one of several ranks would pass for a crash
        runner.one(check_encoder, source, Encoder(model=settings.model))
    # What a stage does not read must not make it run again.
    settings = settings.model_copy(update={"least_gain": None})
    for_training = settings.model_copy(update={"sure_above": 1, "lead": None})
    ranks = runner.train(train_encoder, workers, training, priors, source, for_training, seed)
    (weights,) = (weights for weights, _ in ranks if weights)
    blocks = range(int(np.clip(-(-classifier.held_out // _OPINIONS_PER_BLOCK), 1, _MOST_BLOCKS)))
    opinions = runner.map(ask_encoder, blocks, training, classifier.beliefs, weights, settings)
    return FittedEncoder(weights, opinions, [record for _, record in ranks])


@stage("Checking the pair encoder")
def check_encoder(task: Task, source: Source, settings: Encoder) -> None:
    with checked_folder(source, task.cache) as folder:
        pretrained_encoder(folder, settings, relations=1, seed=0)


@stage("Fine-tuning the pair encoder", threaded=True)
def train_encoder(
    task: Task,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    source: Source,
    settings: Encoder,
    seed: int,
) -> tuple[Stored[EncoderWeights] | None, TrainingRecord]:
    labelled = training.load()
    rows = labelled.taught
    confidence = np.exp(priors.load().informed[rows].max(axis=1))
    with checked_folder(source, task.cache) as folder:
        encoder = pretrained_encoder(folder, settings, training.classes, seed)
    relations, session = labelled.relations[rows], task.training()
    record = fine_tune(
        encoder, lambda row: labelled.pair(rows[row]), relations, confidence, settings, seed, session
    )
    return None if task.collective.rank else task.save(weights_of(encoder)), record


@stage("Trying the pair encoder on held-out pairs")
def ask_encoder(
    task: Task,
    share: int,
    training: TrainingSet,
    stored: Stored[Beliefs],
    weights: Stored[EncoderWeights],
    settings: Encoder,
) -> Stored[Opinions]:
    labelled, beliefs = training.load(), stored.load()
    rows = np.array_split(beliefs.rows[unsure_rows(beliefs.calibrated, settings.sure_above)], task.blocks)[
        share
    ]
    encoder = load_encoder(weights, settings.templates, task.device)
    return task.save(Opinions(encoder.log_probabilities(list(map(labelled.pair, rows)), settings.sure_above)))

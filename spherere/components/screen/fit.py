"""Trains the screen on half the labelled pairs, and tries it on the other half."""

import numpy as np

from spherere.components.prior import HeldOutPriors
from spherere.components.screen import ScreenWeights
from spherere.features.pairs import SAME_SIDE, PairFeatures
from spherere.method.arrays import Array
from spherere.method.inputs import Inputs
from spherere.method.network import Recipe, as_weights, log_probabilities
from spherere.method.screen import Trial, unknown_terms
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import SLICES
from spherere.training.network import Examples, train_network

_RECIPE = Recipe(hidden=32, epochs=6, min_steps=100, max_steps=1000, rate=0.02, weight_decay=0.01, dropout=0)
_MOST_TRIED, _BATCH = 200_000, 4096
_OUT_OF_TEXT = 0.1  # of the terms, or it would dismiss any pair that a corpus lacks


@stage("Training the screen for unrelated pairs")
def train_screen(
    task: Task,
    training: TrainingSet,
    priors: Stored[HeldOutPriors],
    groups: tuple[str, ...],
    unrelated: int,
    seed: int,
) -> Stored[ScreenWeights]:
    """It meets the pairs as the held-out prior did, some of them with terms hidden."""
    labelled, prior = training.load(), priors.load()
    relations, known = labelled.relations, prior.known == SAME_SIDE
    features = PairFeatures(
        training.lexicon.knowledge, training.block(labelled, _OUT_OF_TEXT).pairs(slice(None)), groups
    )

    def dense(rows: Array) -> Array:
        return features.for_screen(rows, known[rows], unrelated)

    middle = max(int(np.searchsorted(labelled.slices, SLICES // 2)), 1)
    examples = Examples(training.classes, relations, lambda rows: (dense(rows), None))
    weights, _ = train_network(examples, np.arange(middle), _RECIPE, seed, task.training())

    tried, network = np.arange(middle, len(labelled))[:_MOST_TRIED], as_weights(weights)
    right = prior.log_prior[tried].argmax(axis=1) == relations[tried]
    unknown = unknown_terms(known[tried])
    at_stake = right & (relations[tried] != unrelated)
    scores = [
        log_probabilities(network, Inputs(dense(rows)))[:, unrelated]
        for rows in np.array_split(tried[at_stake], len(tried) // _BATCH + 1)
    ]
    errors = np.bincount(unknown[~right], minlength=3)
    trial = Trial(np.concatenate(scores), unknown[at_stake], relations[tried][at_stake], errors)
    return task.save(ScreenWeights(weights, trial))

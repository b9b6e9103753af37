"""Trains the screen on half the labelled pairs, and tries it on the other half."""

import numpy as np

from spherere.config import Training
from spherere.inference.lexicon import Lexicon
from spherere.method.arrays import Array
from spherere.method.features import SAME_SIDE
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities
from spherere.method.screen import Trial, screen_inputs, unknown_terms
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.labelled import FOLDS
from spherere.storage.location import Location
from spherere.storage.shards import Shards
from spherere.training.network import Examples, train_network

_TRAINING = Training(
    hidden=32, epochs=6, max_steps=1000, rate=0.02, weight_decay=0.01, dropout=0, projection_scale=0
)
_MOST_TRIED, _BATCH = 200_000, 4096


def train_screen(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    table: Shards,
    priors: Location,
    unrelated: int,
    seed: int,
) -> None:
    """It meets the pairs as the held-out prior did, some of them with terms hidden."""
    prior, relations, knowledge = priors.read_arrays(), labelled["relations"], lexicon.knowledge
    pairs, known = labelled.block(table).pairs(slice(None)), prior["known"] == SAME_SIDE

    def inputs(rows: Array) -> Inputs:
        return screen_inputs(knowledge, unrelated, pairs.take(rows), known[rows])

    middle = max(int(np.searchsorted(labelled["folds"], FOLDS // 2)), 1)
    no_projections = np.zeros((labelled.relations, 1, 1), np.float32)
    examples = Examples(pairs.terms.sketches, *pairs[1:], relations, lambda rows: (inputs(rows).dense, None))
    weights, _ = train_network(examples, np.arange(middle), no_projections, _TRAINING, seed, task.training())

    tried, network = np.arange(middle, len(labelled))[:_MOST_TRIED], as_weights(weights)
    right = prior["log_prior"][tried].argmax(axis=1) == relations[tried]
    groups = unknown_terms(known[tried])
    at_stake = right & (relations[tried] != unrelated)
    scores = [
        log_probabilities(network, inputs(rows))[:, unrelated]
        for rows in np.array_split(tried[at_stake], len(tried) // _BATCH + 1)
    ]
    trial = Trial(
        np.concatenate(scores),
        groups[at_stake],
        relations[tried][at_stake],
        np.bincount(groups[~right], minlength=3),
    )
    task.output.write_arrays(
        {f"network.{name}": array for name, array in weights.items()}
        | {f"trial.{name}": array for name, array in trial._asdict().items()}
    )

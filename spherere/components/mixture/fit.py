"""Trains the mixture on rehearsed collections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spherere.components.mixture import Mixture, MixtureWeights
from spherere.components.mixture.negatives import hidden_kinds
from spherere.components.mixture.predictor import likeness
from spherere.components.mixture.rehearsal import (
    ROUNDS,
    Rehearsed,
    describe_noise,
    list_made_up,
    rehearse_collection,
)
from spherere.corpus.pieces import Piece
from spherere.method.arrays import Array, keyed_rng
from spherere.method.network import Recipe, stack_members, to_float32
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts
from spherere.terms.fit import TrainingSet
from spherere.terms.sources import Source
from spherere.terms.table import Terms
from spherere.terms.text import collection_text
from spherere.training.network import Examples, train_network

_MEMBERS = 2
_STRANGE_SHARE, _STRANGE_FACTOR, _MOST_TERMS = 0.02, 0.8, 4000


@dataclass(frozen=True)
class Member(Artifact):
    network: Mapping[str, Array]


def fit_mixture(
    runner: Runner,
    training: TrainingSet,
    sources: Sequence[Source],
    groups: tuple[str, ...],
    shares: Sequence[float],
    pieces: Sequence[Piece],
    settings: Mixture,
    seed: int,
) -> Stored[MixtureWeights]:
    """`shares` are those of the relations under which the classifier's beliefs hold."""
    noise, kinds = runner.one(describe_noise, training, sources), hidden_kinds(len(sources), training.classes)
    found = None
    if training.text and training.text.space:
        wanted = runner.map(list_made_up, range(ROUNDS), training, noise, seed)
        found = collection_text(runner, pieces, wanted, training.text.space, 0)
    rounds = runner.map(rehearse_collection, range(ROUNDS), training, noise, groups, found, seed)
    network = settings.model_copy(update={"estimate": None})
    members = runner.map(train_mixture, range(_MEMBERS), rounds, training.classes + len(kinds), network, seed)
    return runner.one(gather_mixture, training, rounds, members, kinds, shares)


@stage("Learning what is not related")
def train_mixture(
    task: Task, number: int, rounds: Sequence[Stored[Rehearsed]], classes: int, settings: Mixture, seed: int
) -> Stored[Member]:
    rehearsed = Rehearsed.joined([each.load() for each in rounds])
    # Each class's share among the pairs with as many seen terms is added in training and not afterwards.
    # So the network learns likelihoods, which hold whatever the shares are.
    seen = (rehearsed.features[:, -2:] @ [1, 2]).astype(np.int64)
    counts = np.bincount(seen * classes + rehearsed.classes, minlength=4 * classes).reshape(4, classes)
    offsets = np.log(counts + 1, dtype=np.float32)
    examples = Examples(
        classes, rehearsed.classes, lambda rows: (to_float32(rehearsed.features[rows]), offsets[seen[rows]])
    )
    recipe = Recipe(**settings.model_dump(exclude={"learn", "estimate"}), weight_decay=0.2, dropout=0.2)
    own_seed = int(keyed_rng(seed, "mixture network", number).integers(2**31))
    weights, _ = train_network(examples, np.arange(len(seen)), recipe, own_seed, task.training())
    weights["dense"][~rehearsed.features.any(axis=0)] = 0  # or they would keep their random start
    return task.save(Member(weights))


@stage("Joining the mixture's networks")
def gather_mixture(
    task: Task,
    training: TrainingSet,
    rounds: Sequence[Stored[Rehearsed]],
    members: Sequence[Stored[Member]],
    kinds: Sequence[str],
    shares: Sequence[float],
) -> Stored[MixtureWeights]:
    network = stack_members([each.load().network for each in members])
    met = np.concatenate([each.load().classes for each in rounds])
    # A kind of which nothing could be made, as noise from a vector file, is in no collection.
    families = [family * bool(np.any(met == training.classes + at)) for at, family in enumerate(kinds)]
    rows = np.arange(min(training.file.terms, _MOST_TERMS))
    own = likeness(Terms(training.table, rows, Texts([])), training.table)
    least = _STRANGE_FACTOR * np.quantile(own[own > 0], _STRANGE_SHARE) if own.max() > 0 else 0
    return task.save(MixtureWeights(network, Texts(families), np.array(shares), np.array(least)))

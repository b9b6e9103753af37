"""Rehearses collections, each with some of the labelled terms hidden, and trains the mixture on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from spherere.components.mixture import Mixture, MixtureWeights
from spherere.components.mixture.negatives import Negatives, hidden_kinds, noise_terms
from spherere.components.mixture.predictor import lettered, likeness, mixture_inputs
from spherere.corpus.counts import Evidence, Statistics
from spherere.corpus.pieces import Text
from spherere.features.group import BOTH, FITTED
from spherere.features.pairs import PairFeatures, hidden_text, hide
from spherere.method.adjacency import Graph
from spherere.method.arrays import Array, keyed_rng, rank_in_group, scramble, unit
from spherere.method.graph import build_graph
from spherere.method.neighbours import Reference, neighbourhoods
from spherere.method.network import Recipe, stack_members, to_float16, to_float32
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, term_keys
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import SLICES, Labelled
from spherere.terms.lexicon import Described, Knowledge
from spherere.terms.sources import Source
from spherere.terms.table import Block, Pairs, Terms
from spherere.terms.text import Wanted, collection_text
from spherere.training.network import Examples, train_network

_ROUNDS, _MEMBERS = 10, 2
_MOST_LABELLED, _MOST_CHANGED = 2000, 700  # of a round's pairs
_MOST_VALUES = 10_000_000  # of a round's features
_MOST_OF_A_TERM = 5
_BOTH_HIDDEN = 0.2
_STRANGE_SHARE, _STRANGE_FACTOR, _MOST_TERMS = 0.02, 0.8, 4000


@dataclass(frozen=True)
class Rehearsed(Artifact):
    features: Array
    classes: Array  # a relation, or after those a hidden kind


@dataclass(frozen=True)
class Member(Artifact):
    network: Mapping[str, Array]


def fit_mixture(
    runner: Runner,
    training: TrainingSet,
    sources: Sequence[Source],
    groups: tuple[str, ...],
    shares: Sequence[float],
    text: Text | None,
    settings: Mixture,
    seed: int,
) -> Stored[MixtureWeights]:
    """`shares` are those of the relations under which the classifier's beliefs hold."""
    noise, kinds = runner.one(describe_noise, training, sources), hidden_kinds(len(sources), training.classes)
    found = None
    if text and training.text and training.text.space:
        wanted = runner.map(list_made_up, range(_ROUNDS), training, noise, seed)
        found = collection_text(runner, text, wanted, training.text.space, 0)
    rounds = runner.map(rehearse_collection, range(_ROUNDS), training, noise, groups, found, seed)
    network = settings.model_copy(update={"estimate": None})
    members = runner.map(train_mixture, range(_MEMBERS), rounds, training.classes + len(kinds), network, seed)
    return runner.one(gather_mixture, training, rounds, members, kinds, shares)


@stage("Finding the vectors of some nonsense")
def describe_noise(task: Task, training: TrainingSet, sources: Sequence[Source]) -> Stored[Described]:
    terms = noise_terms()
    return task.save(training.lexicon.look_up(term_keys(terms), terms, sources, task.cache, task.device))


@stage("Making up unrelated pairs")
def rehearse_collection(
    task: Task,
    number: int,
    training: TrainingSet,
    stored: Stored[Described],
    groups: tuple[str, ...],
    found: Statistics | None,
    seed: int,
) -> Stored[Rehearsed]:
    labelled, noise, rng = training.load(), stored.load(), keyed_rng(seed, "mixture", number)
    graph, rows = _made_up(training, labelled, noise, number, seed, rng)
    knowledge, pairs = _as_met(
        training,
        labelled,
        noise,
        replace(training.lexicon.knowledge, graph=graph),
        rows,
        found.open() if found else None,
    )
    needs = PairFeatures(knowledge, pairs, groups).needs()
    kept = slice(_MOST_VALUES // max(len(needs), 1))
    rows, pairs = rows[kept], pairs.take(kept)
    # Few pairs happen to join two hidden terms, so some more are shown as if they did.
    masked = rng.random(len(rows)) < _BOTH_HIDDEN
    features, seen = np.empty((len(rows), len(needs) + 4), np.float16), pairs.seen() & ~masked[:, None]
    # Hidden terms were in the space's fit. By FITTED columns, new ones would all seem near each other.
    letters, hidden = lettered(pairs), BOTH * masked | hidden_text(len(rows), rng) | FITTED
    for part, computed in PairFeatures(knowledge, pairs, groups).batches():
        visible = hide(computed, needs, hidden[part])
        features[part] = to_float16(mixture_inputs(visible, letters[part], seen[part]))
    return task.save(Rehearsed(features, rows[:, 2]))


@stage("Listing the made-up pairs")
def list_made_up(
    task: Task, number: int, training: TrainingSet, stored: Stored[Described], seed: int
) -> Stored[Wanted]:
    labelled, noise = training.load(), stored.load()
    _, rows = _made_up(training, labelled, noise, number, seed, keyed_rng(seed, "mixture", number))
    used, places = np.unique(rows[:, :2], return_inverse=True)
    return task.save(
        Wanted(np.concatenate([labelled.keys, noise.keys])[used], _texts(labelled, used), *places.T)
    )


def _made_up(
    training: TrainingSet,
    labelled: Labelled,
    noise: Described,
    number: int,
    seed: int,
    rng: np.random.Generator,
) -> tuple[Graph, Array]:
    """A graph without a tenth of the terms and a slice of the pairs; rows of subject, object and class."""
    edges, unrelated = labelled.edges(labelled.training), training.file.labels.unrelated
    hidden = scramble(labelled.keys, seed + 7) % _ROUNDS == number
    is_out = hidden[edges[:, :2]].any(axis=1) | (labelled.slices[labelled.training] == number % SLICES)
    graph = build_graph(edges[~is_out], len(labelled.keys), training.classes)
    is_seen = np.diff(graph.edge_starts) > 0

    shown = _without_hubs(rng.permutation(edges[is_out]))[:_MOST_LABELLED]
    changed = shown[shown[:, 2] != unrelated][:_MOST_CHANGED]
    subject, object_ = is_seen[changed[:, :2]].T
    keeps_subject = np.where(subject == object_, rng.random(len(changed)) < 0.5, object_)  # the new term
    negatives = Negatives(
        edges[edges[:, 2] != unrelated], training.file.shapes, training.lexicon, training.table
    )
    noise_rows = len(labelled.keys) + np.flatnonzero(noise.embedded.found & (noise.nodes < 0))
    made = negatives.made_from(changed, keeps_subject, noise_rows, rng)
    made[:, 2] += training.classes
    return graph, rng.permutation(np.concatenate([shown, made]))


def _texts(labelled: Labelled, rows: Array) -> Texts:
    """Of the labelled terms, followed by the noise."""
    known = labelled.texts.strings
    return Texts(pa.concat_arrays([known, pa.array(noise_terms(), known.type)]).take(rows))


def _without_hubs(edges: Array) -> Array:
    """A few pairs of each term and relation, or the network would learn the busiest terms by heart."""
    for side in (0, 1):
        lists = edges[:, side].astype(np.int64) * (edges[:, 2].max(initial=0) + 1) + edges[:, 2]
        edges = edges[rank_in_group(lists, np.arange(len(edges))) < _MOST_OF_A_TERM]
    return edges


def _as_met(
    training: TrainingSet,
    labelled: Labelled,
    noise: Described,
    knowledge: Knowledge,
    rows: Array,
    text: Evidence | None,
) -> tuple[Knowledge, Pairs]:
    """The pairs, with their terms described as a model would that had only the graph of `knowledge`."""
    used, places = np.unique(rows[:, :2], return_inverse=True)
    table = (training.table + Shards((noise.arrays(),), (len(noise.keys),))).take(used)
    is_seen = np.append(np.diff(knowledge.graph.edge_starts) > 0, False)
    nodes = np.where(is_seen[table["nodes"]], table["nodes"], -1)
    reference = knowledge.reference[is_seen[knowledge.reference]]
    reference = reference if len(reference) else knowledge.reference
    vectors = unit(training.lexicon.known.node_vectors[reference])
    table |= neighbourhoods(table["vectors"], nodes, Reference(reference, vectors))._asdict() | {
        "nodes": nodes
    }
    texts = _texts(labelled, used)
    block = Block(
        Shards((table,), (len(used),)),
        np.arange(len(used)),
        texts,
        table["keys"],
        places[:, 0],
        places[:, 1],
        text,
    )
    return replace(knowledge, reference=reference), block.pairs(slice(None))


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

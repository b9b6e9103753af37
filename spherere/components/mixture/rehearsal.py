"""Makes up collections from the labelled pairs, each with some of their terms hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from spherere.components.mixture.negatives import Negatives, noise_terms
from spherere.components.mixture.predictor import lettered, mixture_inputs
from spherere.corpus.counts import Evidence, Statistics
from spherere.features.group import BOTH, TEXT
from spherere.features.pairs import PairFeatures, hide
from spherere.method.adjacency import Graph
from spherere.method.arrays import Array, keyed_rng, rank_in_group, scramble
from spherere.method.graph import build_graph
from spherere.method.neighbours import Reference, neighbourhoods
from spherere.method.network import to_float16
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, term_keys
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import SLICES, Labelled
from spherere.terms.lexicon import Described, Knowledge
from spherere.terms.sources import Source
from spherere.terms.table import Block, Pairs
from spherere.terms.text import Wanted

ROUNDS = 10
_MOST_LABELLED, _MOST_CHANGED = 2000, 700  # of a round's pairs
_MOST_VALUES = 10_000_000  # of a round's features
_MOST_OF_A_TERM = 5
_BOTH_HIDDEN = 0.2
_TEXT_HIDDEN = 0.15  # as if the corpus lacked their terms, as it may lack a new pair's


@dataclass(frozen=True)
class Rehearsed(Artifact):
    features: Array
    classes: Array  # a relation, or after those a hidden kind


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
    hidden = BOTH * masked | TEXT * (rng.random(len(rows)) < _TEXT_HIDDEN)
    letters = lettered(pairs)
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
    hidden = scramble(labelled.keys, seed + 7) % ROUNDS == number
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
    vectors = training.lexicon.known.node_vectors[reference]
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

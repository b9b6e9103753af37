"""The stages of discovery, each a function that tasks run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spherere.config import Config
from spherere.method.arrays import Array, unit
from spherere.stages.notes import Note, taking_notes
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.location import Location
from spherere.storage.predictions import write_parquet
from spherere.terms.sources import Source, vectors_by_source
from spherere.terms.sources.coverage import Coverage, coverage_of
from spherere.vocabulary.discovery import rehearsal
from spherere.vocabulary.discovery.catalogue import Catalogue, Question
from spherere.vocabulary.discovery.confidence import label_confidences, newness
from spherere.vocabulary.discovery.description import Description, describe
from spherere.vocabulary.discovery.grouping import Naming, name_concepts
from spherere.vocabulary.discovery.inputs import DiscoveryFiles, read_given
from spherere.vocabulary.discovery.lists import Lists, Scored
from spherere.vocabulary.discovery.matching import Matcher
from spherere.vocabulary.discovery.placing import Placer
from spherere.vocabulary.discovery.ranker import Ranker, score
from spherere.vocabulary.discovery.scene import Scene, in_batches

_SUPPORTING_NEIGHBOURS = 16

_held: dict[Any, Any] = {}  # per Python worker, since a finder's index and tables serve many tasks


@dataclass(frozen=True)
class Read:
    catalogue: Stored[Catalogue]
    concepts: Location
    terms: Location
    questions: list[Question]
    language: str
    sizes: dict[str, int]
    notes: list[Note]


@dataclass(frozen=True)
class Described:
    catalogue: Stored[Catalogue]
    description: Stored[Description]
    questions: int

    def scene(self) -> Scene:
        return Scene.real(self.catalogue.load(), self.description.load(), self.questions)


@dataclass(frozen=True)
class RawVectors(Artifact):
    vectors: Array  # of all the sources, side by side
    bounds: Array


@dataclass(frozen=True)
class Neighbours(Artifact):
    terms: Array
    nearest: Array


@dataclass(frozen=True)
class Trained:
    kind: rehearsal.Kind
    ranker: Stored[Ranker]
    held_out: Stored[Scored]


def joined_scores(parts: Sequence[Stored[Scored]]) -> Scored:
    return Scored.joined([part.load() for part in parts]) if parts else Scored.none()


def own_share(task: Task, rows: Array) -> Array:
    return np.array_split(rows, task.blocks)[task.block]


def _kept[T](task: Task, make: Callable[[], T]) -> T:
    if (key := (task.folder.url, task.attempt)) not in _held:
        _held.clear()
        _held[key] = make()
    return _held[key]


@stage("Reading the vocabulary and the terms")
def read_inputs(task: Task, files: DiscoveryFiles, config: Config) -> Read:
    with taking_notes() as notes:
        given = read_given(files, config)
    catalogue, concepts, terms = given.catalogue, task.file("concepts.parquet"), task.file("terms.parquet")
    write_parquet(given.concepts, concepts)
    write_parquet(given.terms, terms)
    sizes = {
        "concepts": catalogue.known,
        "texts": catalogue.text_count,
        "defined_concepts": int(catalogue.defined[: catalogue.known].sum()),
        "defined_terms": int(catalogue.defined[catalogue.known :].sum()),
    }
    return Read(task.save(catalogue), concepts, terms, given.questions, given.language, sizes, notes)


@stage("Finding the vectors of labels and definitions")
def embed_texts(
    task: Task, share: int, stored: Stored[Catalogue], sources: Sequence[Source]
) -> tuple[Stored[RawVectors], Coverage, Coverage]:
    """With the coverage of the known concepts, and of the new terms. Every task gets short and long texts."""
    catalogue = stored.load()
    rows = np.arange(share, catalogue.text_count, task.blocks)
    texts = catalogue.texts(rows)
    vectors = vectors_by_source(sources, texts, task.cache, task.device)
    known, new = (
        coverage_of([texts[at] for at in places], [each[places] for each in vectors])
        for places in np.split(np.flatnonzero(rows < catalogue.size), [int(np.sum(rows < catalogue.known))])
    )
    # A file's vectors may be too long for 16 bits, and only their directions count.
    joined = np.hstack([unit(each) for each in vectors]).astype(np.float16)
    return task.save(RawVectors(joined, np.cumsum([each.shape[1] for each in vectors]))), known, new


@stage("Describing the concepts and the terms")
def describe_entries(
    task: Task, catalogue: Stored[Catalogue], raw: Sequence[Stored[RawVectors]]
) -> Stored[Description]:
    shards = [np.split(each.vectors, each.bounds[:-1], axis=1) for each in (stored.load() for stored in raw)]
    return task.save(describe(catalogue.load(), shards))


@stage("Rehearsing on hidden concepts")
def rehearse(
    task: Task, number: int, described: Described, candidates: int, seed: int, matching: bool
) -> dict[rehearsal.Kind, Stored[Lists]]:
    real = described.scene()
    scene = real.rehearsal(number, seed)
    in_view = scene.as_short_as(real, number, seed) if matching else None
    lists = rehearsal.rehearse(scene, candidates, seed, matching=in_view)
    return {kind: task.save(own, kind) for kind, own in lists.items()}


@stage("Training the rankers")
def train_ranker(
    task: Task,
    item: tuple[rehearsal.Kind, int, Sequence[Stored[Lists]]],
    catalogue: Stored[Catalogue],
    seed: int,
) -> Trained:
    kind, number, parts = item
    lists = [part.load() for part in parts]
    lists = rehearsal.with_enough_synonyms(lists) if kind == "matching" else lists
    session = replace(task.training(), device="cpu")  # the network is too small to gain from a GPU
    ranker, held_out = rehearsal.train_ranker(
        kind, Lists.joined(lists), catalogue.load().owners, number, seed, session
    )
    return Trained(kind, task.save(ranker), task.save(held_out))


@stage("Finding the terms that name one concept")
def match_terms(
    task: Task, _: int, described: Described, rankers: Sequence[Stored[Ranker]]
) -> Stored[Scored]:
    matcher, loaded = _kept(task, lambda: Matcher(described.scene())), [ranker.load() for ranker in rankers]
    batches = in_batches(own_share(task, np.flatnonzero(matcher.scene.listed)))
    return task.save(Scored.joined([score(loaded, matcher.lists(terms), terms) for terms in batches]))


@stage("Grouping the terms")
def group_terms(
    task: Task, described: Described, matches: Sequence[Stored[Scored]], held_out: Sequence[Stored[Scored]]
) -> Stored[Naming]:
    scene = described.scene()
    if not matches:
        return task.save(Naming.all_new(scene.catalogue.size))
    rehearsed, scored = joined_scores(held_out), joined_scores(matches)
    chances = label_confidences(rehearsed, scored)[1]
    return task.save(name_concepts(scene, scored, chances, newness(rehearsed, scored, scene.defined)))


@stage("Placing the new concepts")
def place_terms(
    task: Task,
    _: int,
    described: Described,
    naming: Stored[Naming],
    rankers: Sequence[Stored[Ranker]],
    candidates: int,
) -> tuple[Stored[Scored], Stored[Neighbours]]:
    def make() -> tuple[Placer, Array]:
        scene = described.scene()
        is_concept = naming.load().concepts == np.arange(scene.catalogue.size)
        return Placer(replace(scene, listed=scene.listed & is_concept)), np.flatnonzero(scene.listed)

    (placer, listed), loaded = _kept(task, make), [ranker.load() for ranker in rankers]
    scores, neighbours = [], []
    for terms in in_batches(own_share(task, listed)):
        lists, nearest = placer.lists(terms, candidates)
        # There is nothing to rehearse on if no known concept has a vector.
        scores.append(score(loaded or [rehearsal.starting_ranker("placing", 0, lists)], lists, terms))
        neighbours.append(Neighbours(terms, nearest[:, :_SUPPORTING_NEIGHBOURS]))
    return task.save(Scored.joined(scores)), task.save(Neighbours.joined(neighbours))

"""From the labelled pairs to their terms' space, the label graph and the table of known terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from spherere.corpus.counts import Statistics
from spherere.method.graph import build_graph, choose_path_columns
from spherere.method.neighbours import MAX_REFERENCE_TERMS
from spherere.method.probes import fit_centre
from spherere.method.space import embed, fit_probed_space, fit_space, sketches
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.shards import Shards, shard_sizes
from spherere.terms import TERMS_PER_SHARD, TermSettings
from spherere.terms.artifacts import TermGraph, TermSpace
from spherere.terms.labelled import Labelled, LabelledFile
from spherere.terms.lexicon import Described, Lexicon
from spherere.terms.raw import RawVectors
from spherere.terms.sources import Source
from spherere.terms.sources.coverage import Coverage, checked_coverage, coverage_of
from spherere.terms.table import Block

_PARTS = 4  # of a shard, embedded by a task each, so that a small set too keeps all cores busy
_PART_TERMS = TERMS_PER_SHARD // _PARTS
_SPACE_SHARDS = 16  # terms are in order of their hash, so the first shards are a uniform sample


@dataclass(frozen=True)
class TrainingSet:
    """What every component is fitted to."""

    file: LabelledFile
    lexicon: Lexicon
    table: Shards
    dimension: int
    is_probed: bool
    text: Statistics | None = None

    @property
    def classes(self) -> int:
        return len(self.file.labels.relations)

    def load(self) -> Labelled:
        return self.file.pairs.load()

    def block(self, labelled: Labelled, out_of_text: float = 0) -> Block:
        """`out_of_text` is a share of the terms that the corpus is to seem to lack."""
        text = replace(self.text.open(), hidden=out_of_text) if self.text else None
        keys = labelled.keys
        return Block(
            self.table, np.arange(len(keys)), labelled.texts, keys, labelled.subjects, labelled.objects, text
        )


def fit_terms(
    runner: Runner, file: LabelledFile, sources: Sequence[Source], settings: TermSettings
) -> tuple[TrainingSet, Coverage]:
    embedded = runner.map(embed_terms, range(0, file.terms, _PART_TERMS), file.pairs, sources)
    raw = [vectors for vectors, _ in embedded]
    coverage = checked_coverage([each for _, each in embedded], sources, "labelled", settings.min_coverage)
    space, dimension = runner.one(reduce_space, raw[: _SPACE_SHARDS * _PARTS], settings.dimension)
    lexicon = Lexicon(space, runner.one(index_graph, file, raw, space))
    described = runner.map(describe_terms, list(batched(raw, _PARTS, strict=False)), lexicon)
    table = Shards(tuple(shard.file for shard in described), shard_sizes(file.terms, TERMS_PER_SHARD))
    is_probed = any(source.IS_PROBED for source in sources)
    return TrainingSet(file, lexicon, table, dimension, is_probed), coverage


@stage("Finding the labelled terms' vectors")
def embed_terms(
    task: Task, start: int, pairs: Stored[Labelled], sources: Sequence[Source]
) -> tuple[Stored[RawVectors], Coverage]:
    labelled, shard = pairs.load(), slice(start, start + _PART_TERMS)
    texts = labelled.texts[shard]
    raw = RawVectors.of_terms(labelled.keys[shard], texts, sources, task.cache, task.device)
    return task.save(raw), coverage_of(texts, raw.sources)


@stage("Joining the vectors in one space")
def reduce_space(
    task: Task, raw: Sequence[Stored[RawVectors]], dimension: int
) -> tuple[Stored[TermSpace], int]:
    by_source = zip(*(shard.load().sources for shard in raw), strict=True)
    probed = RawVectors.joined([part.load() for part in raw[:_PARTS]]).probe
    space = (fit_probed_space if probed else fit_space)(list(map(np.concatenate, by_source)), dimension)
    return task.save(TermSpace(space, fit_centre(probed) if probed else None)), space.basis.shape[1]


@stage("Indexing the labelled pairs")
def index_graph(
    task: Task, file: LabelledFile, raw: Sequence[Stored[RawVectors]], stored_space: Stored[TermSpace]
) -> Stored[TermGraph]:
    labelled, space, relations = file.pairs.load(), stored_space.load().space, len(file.labels.relations)
    vectors = np.concatenate([embed(space, shard.load().sources).vectors for shard in raw])
    graph = build_graph(labelled.edges(labelled.training), file.terms, relations)
    # Terms are compared with the best connected ones, which have the most to tell.
    degrees = np.diff(graph.edge_starts) * vectors.any(axis=1)
    best = np.argsort(-degrees, kind="stable")[: min(max(np.count_nonzero(degrees), 1), MAX_REFERENCE_TERMS)]
    paths = choose_path_columns(graph, relations)
    return task.save(TermGraph(labelled.keys, vectors, sketches(vectors), np.sort(best), paths, graph))


@stage("Finding the labelled terms' neighbours")
def describe_terms(task: Task, parts: Sequence[Stored[RawVectors]], lexicon: Lexicon) -> Stored[Described]:
    return task.save(lexicon.describe(RawVectors.joined([part.load() for part in parts])))

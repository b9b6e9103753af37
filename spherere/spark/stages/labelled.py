"""From the training files to numbered pairs, described terms and the label graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from spherere.config import Input
from spherere.inference.lexicon import Block, Lexicon
from spherere.method.arrays import Array
from spherere.method.graph import build_graph, choose_path_columns
from spherere.method.neighbours import MAX_REFERENCE_TERMS
from spherere.method.space import Space, embed, fit_space, sketches
from spherere.spark.runner import Stats
from spherere.spark.task import Task
from spherere.storage.labelled import FOLDS, encode_labelled, find_labels, require_two_classes
from spherere.storage.location import Location
from spherere.storage.model import TERMS_PER_SHARD
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import read_files
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts
from spherere.storage.vectors import Source, vectors_by_source

_SPACE_SHARDS = 16  # terms are in order of their hash, so the first shards are a uniform sample
_EXAMPLES = 5


@dataclass(frozen=True)
class Labelled:
    """The output of `read_labelled`: training pairs fold by fold, then any validation pairs."""

    file: Location
    relations: int

    @cached_property
    def arrays(self) -> dict[str, Array]:
        return self.file.read_arrays()

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __len__(self) -> int:
        return len(self["folds"])

    @property
    def training(self) -> Array:
        return np.flatnonzero(self["folds"] < FOLDS)

    @property
    def taught(self) -> Array:
        """The training pairs less those held out. Only the prior, out of fold, learns from those too."""
        return np.flatnonzero((self["folds"] < FOLDS) & ~self["held_out"])

    @cached_property
    def _texts(self) -> Texts:
        return Texts(self.arrays)

    def texts(self, row: int) -> tuple[str, str]:
        return self._texts[self["subjects"][row]], self._texts[self["objects"][row]]

    def edges(self, rows: Array) -> Array:
        return np.stack([self[name][rows] for name in ("subjects", "objects", "relations")], axis=1)

    def block(self, table: Shards) -> Block:
        keys = self["keys"]
        return Block(table, np.arange(len(keys)), self._texts, keys, self["subjects"], self["objects"])


def read_labelled(
    task: Task,
    train: Sequence[PairFile],
    validation: Sequence[PairFile],
    settings: Input,
    unrelated: Sequence[str] | None,
    held_out: float,
    seed: int,
) -> Stats:
    table = read_files(train, settings, labelled=True)
    labels = find_labels(table, unrelated, settings)
    require_two_classes(table, labels)
    checks: pa.Table | None = read_files(validation, settings, labelled=True) if validation else None
    arrays, stats = encode_labelled(table, checks, labels, held_out, seed, settings)
    task.output.write_arrays(arrays)
    return {**stats, "relations": labels.relations, "unrelated": labels.unrelated}


def raw_vectors(
    task: Task, vocabulary: dict[str, Array], sources: Sequence[Source]
) -> tuple[Array, list[Array], Stats]:
    """This block's shard of a vocabulary: its keys, each source's vectors, and what is missing."""
    shard = slice(task.block * TERMS_PER_SHARD, (task.block + 1) * TERMS_PER_SHARD)
    texts = Texts(vocabulary)[shard]
    vectors = vectors_by_source(sources, texts, task.cache, task.device)
    missing = np.flatnonzero(~np.any([source.any(axis=1) for source in vectors], axis=0))
    stats = {"missing": len(missing), "examples": [texts[row] for row in missing[:_EXAMPLES]]}
    return vocabulary["keys"][shard], vectors, stats


def embed_terms(task: Task, vocabulary: Location, sources: Sequence[Source]) -> Stats:
    keys, vectors, stats = raw_vectors(task, vocabulary.read_arrays(), sources)
    task.output.write_arrays({"keys": keys, **{f"source{at}": raw for at, raw in enumerate(vectors)}})
    return stats


def _sources(file: Location) -> list[Array]:
    arrays = file.read_arrays()
    return [arrays[f"source{at}"] for at in range(len(arrays) - 1)]


def reduce_space(task: Task, raw: Sequence[Location], dimension: int) -> Stats:
    shards = [_sources(file) for file in raw[:_SPACE_SHARDS]]
    space = fit_space([np.concatenate(source) for source in zip(*shards, strict=True)], dimension)
    task.output.write_arrays(space._asdict())
    return {"dimension": space.basis.shape[1]}


def index_graph(task: Task, labelled: Labelled, raw: Sequence[Location], space: Location) -> None:
    fitted, keys = Space(**space.read_arrays()), labelled["keys"]
    vectors = np.concatenate([embed(fitted, _sources(file))["vectors"] for file in raw])
    graph = build_graph(labelled.edges(labelled.training), len(keys), labelled.relations)
    # Terms are compared with the best connected ones, which have the most to tell.
    degrees = np.diff(graph.edge_starts) * vectors.any(axis=1)
    best = np.argsort(-degrees, kind="stable")[: min(max(np.count_nonzero(degrees), 1), MAX_REFERENCE_TERMS)]
    task.output.write_arrays({
        **graph._asdict(),
        "keys": keys,
        "node_vectors": vectors,
        "node_sketches": sketches(vectors),
        "reference": np.sort(best),
        "path_columns": choose_path_columns(graph, labelled.relations),
    })  # fmt: skip


def describe_terms(task: Task, raw: Sequence[Location], lexicon: Lexicon) -> None:
    file = raw[task.block]
    task.output.write_arrays(lexicon.describe(file.read_arrays()["keys"], _sources(file)))

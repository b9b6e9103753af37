"""Gathers what the corpus says of a set's pairs, and runs a system on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array

from spherere.benchmark.baselines import posed
from spherere.benchmark.systems import SYSTEMS
from spherere.benchmark.systems.problem import Paths, TextProblem
from spherere.corpus.counts import Statistics
from spherere.corpus.meetings import ADJACENT, NEAR, TERM_BITS
from spherere.corpus.paths import BETWEEN_NODES, MOST_EDGES, WITHIN_A_NODE, Parsed, parse
from spherere.corpus.patterns import meetings_in
from spherere.corpus.pieces import Text, text_pieces
from spherere.corpus.scan import Asked, scan
from spherere.method.arrays import Array
from spherere.method.scores import Scores
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.terms import Texts, find
from spherere.terms.collection import Share
from spherere.terms.fit import TrainingSet
from spherere.terms.text import list_wanted

SENTENCES = 5  # of each pair that are parsed, and as many for each cue
_LEAST_SEEN = 5


@dataclass(frozen=True)
class Gathered:
    pairs: Statistics
    contexts: Statistics | None  # of any two terms; only the shared task's systems read them
    parsed: Sequence[Stored[Parsed]]


def gather(
    runner: Runner,
    text: Text,
    parser: str,
    training: TrainingSet,
    shares: Sequence[Share],
    is_shared_task: bool,
) -> Gathered:
    files: list[Stored[Any]] = [training.file.pairs, *(share.file.block for share in shares)]
    pieces, asked = text_pieces(runner, text), runner.one(list_wanted, files, text.language)
    pairs = scan(runner, pieces, asked, SENTENCES)
    contexts = scan(runner, pieces, runner.one(want_any, asked), 0) if is_shared_task else None
    return Gathered(pairs, contexts, parse(runner, pairs, parser))


@stage("Listing what to look for in the text")
def want_any(task: Task, asked: Asked) -> Asked:
    return Asked.saved(task, replace(asked.query.load(), wanted=None))


@stage("Running one of the papers' systems")
def run_system(
    task: Task, name: str, training: TrainingSet, shares: Sequence[Share], gathered: Gathered, seed: int
) -> dict[str, Scores]:
    problem, keys, score = posed(training, shares, seed)
    evidence, parsed = gathered.pairs.open(), [each.load() for each in gathered.parsed]
    numbers, terms = evidence.numbers(keys), len(evidence.keys)
    x, y = numbers[np.concatenate([problem.train, problem.test])].T
    neighbours = csr_array((terms, 1))
    if gathered.contexts:
        own, others, counts = gathered.contexts.open().partners(terms * len(gathered.contexts.shards))
        neighbours = csr_array((counts[:, NEAR] + counts[:, ADJACENT], (own, others)), (terms, terms))
        neighbours.eliminate_zeros()
    paths, meetings = paths_of(parsed, x, y), meetings_in(evidence.patterns(x, y))
    filtered, structured = _dependency_contexts(parsed, terms)
    given = TextProblem(
        **vars(problem),
        is_shared_task=bool(gathered.contexts),
        paths=paths,
        meetings=meetings,
        frequencies=evidence.frequencies[numbers],
        neighbours=neighbours[numbers],
        filtered=filtered[numbers],
        structured=structured[numbers],
    )
    coverage = {
        "words": evidence.words,
        "met": float(np.mean(meetings > 0)),
        "with_paths": float(np.mean(paths.counts.sum(axis=1) > 0)),
    }
    return {"scores": score(SYSTEMS[name].predict(given)), "corpus": coverage}


def _numbered(parts: Sequence[Texts]) -> tuple[Array, list[str]]:
    coded = pa.concat_arrays([Texts([]).strings, *(part.strings for part in parts)]).dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def paths_of(parsed: Sequence[Parsed], x: Array, y: Array) -> Paths:
    """Of the pairs of terms `x` and `y`."""
    terms = np.concatenate([np.zeros(0, np.int64), *(each.terms for each in parsed)])
    (paths, spelled), twin = _numbered([each.paths for each in parsed]), np.arange(len(terms)) ^ 1
    turned = np.empty(len(spelled), np.int64)
    turned[paths] = paths[twin]
    kept = np.flatnonzero(np.bincount(paths, minlength=len(spelled)) >= _LEAST_SEEN)
    wanted, rows = np.unique(x.astype(np.int64) << TERM_BITS | y, return_inverse=True)
    found = find(wanted, terms << TERM_BITS | terms[twin])
    counts = coo_array(
        (np.ones(np.sum(found >= 0), np.float32), (found[found >= 0], paths[found >= 0])),
        (len(wanted), len(spelled)),
    )
    nodes, numbers = np.zeros((len(kept), MOST_EDGES + 2, 4), np.int32), [dict[str, int]() for _ in range(4)]
    for row, path in enumerate(kept):
        for place, node in enumerate(spelled[path].split(BETWEEN_NODES)):
            parts = zip(numbers, node.split(WITHIN_A_NODE), strict=True)
            nodes[row, place] = [own.setdefault(part, len(own) + 1) for own, part in parts]
    return Paths(counts.tocsr()[rows][:, kept], nodes, find(kept, turned[kept]))


def _dependency_contexts(parsed: Sequence[Parsed], terms: int) -> tuple[csr_array, csr_array]:
    governors = np.concatenate([np.zeros(0, np.int32), *(each.governors for each in parsed)])
    lemmas, dependencies = (
        _numbered(parts)[0].astype(np.int64)
        for parts in ([each.lemmas for each in parsed], [each.dependencies for each in parsed])
    )
    filtered, structured = (
        coo_array((np.ones(len(columns)), (governors, columns)), (terms, columns.max(initial=0) + 1)).tocsr()
        for columns in (lemmas, np.unique(lemmas << 16 | dependencies, return_inverse=True)[1])
    )
    return filtered, structured

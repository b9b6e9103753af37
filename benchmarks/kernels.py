"""The skip-gram and the sampler beside their peers, on the sample of a finished run.

python -m benchmarks.kernels out/demo
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import torch
from gensim.models import Word2Vec
from threadpoolctl import threadpool_limits

from benchmarks.finished_run import FinishedRun, finished_run
from spherere.cli.common import format_table
from spherere.config import SkipGram
from spherere.method.arrays import Array
from spherere.method.walks import candidate_boost, minibatch_walks, stratified_walks
from spherere.method.weights import PairSet
from spherere.spark.session import local_cores
from spherere.training.session import TrainingSession
from spherere.training.skipgram import train_skipgram

Result = TypeVar("Result")
MINIBATCH, LENGTH = 20, 25


def best_of(repeats: int, work: Callable[[], Result]) -> tuple[float, Result]:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def all_weights_walks(pairs: PairSet, boost: Array, starts: Array, rng: np.random.Generator) -> Array:
    """The peer: all walks step together, each computing its minibatch's 20 weights of Table 1."""
    directions = np.ascontiguousarray(pairs.directions.transpose(1, 0, 2))
    walks = np.empty((len(starts), LENGTH), int)
    walks[:, 0] = starts
    for group in np.array_split(walks, -(-len(starts) // 64)):  # a size that stays in the cache
        for step in range(1, LENGTH):
            here = group[:, step - 1]
            there = rng.integers(len(boost), size=(len(here), MINIBATCH))
            cosines = np.einsum(
                "wrd,wcrd->wcr", directions[pairs.subjects[here]], directions[pairs.subjects[there]]
            )
            cosines[pairs.labelled[here, None] & pairs.labelled[there]] = 1
            weights = (pairs.probabilities[here, None] * pairs.probabilities[there] * (1 + cosines)).sum(
                axis=2
            )
            cumulative = np.cumsum(weights * boost[there], axis=1)
            picks = (cumulative < rng.random((len(here), 1)) * cumulative[:, -1:]).sum(axis=1)
            group[:, step] = there[np.arange(len(here)), picks]
    return walks


def sampler_rows(run: FinishedRun, boost: Array) -> Iterator[list[object]]:
    rng, starts = np.random.default_rng(0), np.arange(len(boost))
    peer_starts = starts[:: max(len(starts) // 2000, 1)]
    peer = len(peer_starts) / best_of(2, lambda: all_weights_walks(run.pairs, boost, peer_starts, rng))[0]
    for name, draw in (
        ("Eq. (3)", lambda: minibatch_walks(run.pairs, boost, starts, LENGTH, MINIBATCH, rng)),
        ("stratified", lambda: stratified_walks(run.pairs, boost, starts, LENGTH, rng)),
    ):
        ours = len(starts) / best_of(3, draw)[0]
        yield [
            f"sampler, {name}",
            1,
            round(ours * (LENGTH - 1)),
            round(peer * (LENGTH - 1)),
            f"{ours / peer:.1f}x",
            "",
            "",
        ]


def gensim_vectors(corpus: str, walks: Array, settings: SkipGram, cores: int) -> tuple[float, Array]:
    """Training alone is timed, not the scan of the vocabulary."""
    model = Word2Vec(
        vector_size=settings.dimension,
        window=settings.window,
        negative=settings.negatives,
        alpha=settings.rate,
        sg=1,
        sample=0,
        min_count=1,
        workers=cores,
    )
    model.build_vocab(corpus_file=corpus)
    seconds, _ = best_of(
        1, lambda: model.train(corpus_file=corpus, total_words=walks.size, epochs=settings.epochs)
    )
    return seconds, model.wv[[str(pair) for pair in range(len(walks))]]


def skipgram_row(run: FinishedRun, walks: Array, corpus: str, dimension: int, cores: int) -> list[object]:
    settings, visits = SkipGram(dimension=dimension), np.bincount(walks.ravel())
    torch.set_num_threads(cores)
    seconds, ours = best_of(2, lambda: train_skipgram(walks, visits, settings, 0, TrainingSession()))
    peer_seconds, peer = min(
        (gensim_vectors(corpus, walks, settings, cores) for _ in range(2)), key=lambda timed: timed[0]
    )
    speeds = [round(settings.epochs * walks.size / each) for each in (seconds, peer_seconds)]
    return [
        f"skip-gram, {dimension} dimensions",
        cores,
        *speeds,
        f"{peer_seconds / seconds:.1f}x",
        f"{run.retrieval(ours.vectors):.4f}",
        f"{run.retrieval(peer):.4f}",
    ]


def main(folder: str) -> None:
    run = finished_run(folder)
    boost = candidate_boost(run.pairs, run.config.walks.gamma)
    walks = stratified_walks(run.pairs, boost, np.arange(len(boost)), LENGTH, np.random.default_rng(0))
    walks = np.random.default_rng(0).permutation(walks)
    with threadpool_limits(1, "blas"), tempfile.NamedTemporaryFile() as corpus:
        np.savetxt(corpus.name, walks, "%d")
        rows = list(sampler_rows(run, boost))
        rows += [
            skipgram_row(run, walks, corpus.name, size, cores)
            for size in (64, 300)
            for cores in sorted({1, local_cores()})
        ]
    print(f"{len(boost):,} pairs, {len(run.projections)} relations; steps or tokens a second")
    print(format_table([["", "cores", "ours", "peer", "ratio", "our AP@10", "its AP@10"], *rows]))


if __name__ == "__main__":
    main(sys.argv[1])

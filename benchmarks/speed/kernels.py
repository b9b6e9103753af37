"""The skip-gram and the samplers beside their peers, on the samples of finished runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import measure
from benchmarks.finished_run import FinishedRun, finished_run
from benchmarks.speed import peers
from benchmarks.speed.bench import Bench, Row
from spherere.components.sphere import SkipGram, Walks
from spherere.components.sphere.predictor import draw_walks
from spherere.components.sphere.skipgram import train_skipgram
from spherere.method.arrays import Array
from spherere.method.walks import candidate_boost
from spherere.method.weights import PairSet
from spherere.training.session import TrainingSession

MINIBATCH, LENGTH = Walks().minibatch, Walks().length
_PEER_WALKS = 2000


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


def _walks(run: FinishedRun, sampler: str = "stratified") -> Array:
    boost, rng = candidate_boost(run.pairs, run.config.walks.gamma), np.random.default_rng(0)
    return draw_walks(run.pairs, boost, rng.permutation(len(boost)), Walks(sampler=sampler), rng)


def _time_sampler(folder: Path, sampler: str) -> tuple[float, None]:
    run = finished_run(str(folder))
    if sampler != "peer":
        return measure.timed(lambda: _walks(run, sampler), 5)[0], None
    boost, rng = candidate_boost(run.pairs, run.config.walks.gamma), np.random.default_rng(0)
    starts = rng.integers(len(boost), size=_PEER_WALKS)
    seconds, _ = measure.timed(lambda: all_weights_walks(run.pairs, boost, starts, rng), 2)
    return seconds * len(boost) / _PEER_WALKS, None


def walk_rows(bench: Bench) -> Iterator[Row]:
    for name in ("BLESS", "ROOT09"):
        peer = measure.function(_time_sampler, bench.set_run(name), "peer")
        for sampler in ("minibatch", "stratified"):
            ours = measure.function(_time_sampler, bench.set_run(name), sampler)
            yield Row(
                f"walks, {sampler}, {name}",
                ours,
                "all 20 weights",
                peer,
                f"the peer on {_PEER_WALKS:,} walks",
            )


def _ours(walks: Array, settings: SkipGram) -> tuple[float, Array]:
    visits = np.bincount(walks.ravel())
    return measure.timed(lambda: train_skipgram(walks, visits, settings, 0, TrainingSession()).vectors, 2)


def _mllib(walks: Array, settings: SkipGram) -> tuple[float, Array]:
    """It has hierarchical softmax only, so it keeps its own rate."""
    from pyspark.ml.feature import Word2Vec
    from pyspark.sql import functions

    with peers.spark_session() as spark, tempfile.NamedTemporaryFile() as corpus:
        np.savetxt(corpus.name, walks, "%d")
        frame = spark.read.text(corpus.name).select(functions.split("value", " ").alias("walk")).cache()
        frame.count()
        word2vec = Word2Vec(
            inputCol="walk",
            vectorSize=settings.dimension,
            windowSize=settings.window,
            maxIter=settings.epochs,
            minCount=1,
            numPartitions=spark.sparkContext.defaultParallelism,
        )
        seconds, model = measure.timed(lambda: word2vec.fit(frame))
        found = {int(word): vector for word, vector in model.getVectors().collect()}
    return seconds, np.array([found[pair] for pair in range(len(walks))])


def _time_skipgram(folder: Path, trainer: str, dimension: int) -> tuple[float, float]:
    run = finished_run(str(folder))
    train = {"ours": _ours, "gensim": peers.gensim_vectors, "MLlib": _mllib}[trainer]
    seconds, vectors = train(_walks(run), SkipGram(dimension=dimension))
    return seconds, run.retrieval(vectors)


def skipgram_rows(bench: Bench) -> Iterator[Row]:
    for name, dimension, trainers in (
        ("BLESS", 64, ("gensim", "MLlib")),
        ("ROOT09", 64, ("gensim",)),
        ("BLESS", 300, ("gensim",)),
    ):
        ours = measure.function(_time_skipgram, bench.set_run(name), "ours", dimension)
        for trainer in trainers:
            peer = measure.function(_time_skipgram, bench.set_run(name), trainer, dimension)
            remark = f"AP@10 {ours.result:.3f} and {peer.result:.3f}"
            yield Row(f"skip-gram, {dimension} dimensions, {name}", ours, trainer, peer, remark)

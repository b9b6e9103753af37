"""Training: the classifier, a whole run, and two workers against one."""

import importlib
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import spherere
from benchmarks import measure
from benchmarks.measure import Cost
from benchmarks.speed import peers
from benchmarks.speed.bench import Bench, Row
from spherere.components.sphere import SkipGram, Walks
from spherere.components.sphere.predictor import draw_walks
from spherere.config import Config
from spherere.method.arrays import Array, one_hot
from spherere.method.inputs import Ends, Inputs
from spherere.method.network import Recipe, TermReading, as_weights, log_probabilities
from spherere.method.walks import candidate_boost
from spherere.method.weights import pair_set
from spherere.spark.session import spark_context
from spherere.training.network import Examples, train_network
from spherere.training.session import TrainingSession

_SETS = ("BLESS", "KHN")
_TRAINING_STAGES = ("train_prior", "learn_vectors", "train_classifier")


def _validation_f1(data: peers.Materialised, guesses: Array) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(data.relations[data.taught :], guesses, average="weighted"))


def _their_classifier(train: Path, vectors: Path) -> tuple[float, float]:
    data = peers.materialise(train, train.with_name("val.tsv"), vectors)
    features = data.features()
    seconds, fitted = measure.timed(
        lambda: peers.network().fit(features[: data.taught], data.relations[: data.taught])
    )
    return seconds, _validation_f1(data, fitted.predict(features[data.taught :]))


def _our_classifier(train: Path, vectors: Path, goal: float) -> tuple[float, float]:
    """The time of the shortest training, of ever longer ones, that scores as well."""
    data = peers.materialise(train, train.with_name("val.tsv"), vectors)
    none = np.zeros((len(data.subjects), 0), np.float32)
    ends, terms = Ends(data.vectors, data.subjects, data.objects), TermReading(data.projections, 0.55)
    examples = Examples(len(data.projections), data.relations, lambda rows: (none[rows], None), ends)
    checked = Inputs(none, ends).take(slice(data.taught, None))
    for epochs in (1, 2, 3, 4, 6, 8, 12, 16, 24):
        settings = Recipe(
            hidden=300, epochs=epochs, min_steps=1, max_steps=4000, rate=0.01, dropout=0.1, term_dropout=0.1
        )
        seconds, (weights, _) = measure.timed(
            lambda settings=settings: train_network(
                examples, np.arange(data.taught), settings, 0, TrainingSession(), terms
            ),
            2 if epochs == 1 else 1,  # the first call loads the kernels
        )
        f1 = _validation_f1(data, log_probabilities(as_weights(weights), checked).argmax(axis=1))
        if f1 >= goal:
            break
    return seconds, f1


def classifier_rows(bench: Bench) -> Iterator[Row]:
    for name in ("ROOT09", "BLESS"):
        train, _, vectors = bench.set_files(name)
        peer = measure.function(_their_classifier, train, vectors)
        ours = measure.function(_our_classifier, train, vectors, peer.result)
        yield Row(
            f"classifier, {name}", ours, "MLPClassifier", peer, f"F1 {ours.result:.3f} and {peer.result:.3f}"
        )


def _three_fits(train: Path, pairs: Path, vectors: Path) -> tuple[float, str]:
    """Nothing else that the script must do is timed: not reading, projections, features or walks."""
    from sklearn.linear_model import LogisticRegression

    data = peers.materialise(train, pairs, vectors)
    features, labels, taught = data.features(), data.relations[: data.taught], slice(data.taught)
    fits = []
    for threads in (1, None):  # its two thread pools can get in each other's way
        with threadpool_limits(threads):
            fits.append(measure.timed(lambda: LogisticRegression().fit(features[taught], labels)))
    first, prior = min(fits, key=lambda fit: fit[0])
    probabilities = prior.predict_proba(features)
    probabilities[taught] = one_hot(labels, len(data.projections))
    walked = pair_set(data.projections, data.vectors, data.subjects, probabilities, data.relations >= 0)
    rng = np.random.default_rng(0)
    walks = draw_walks(
        walked, candidate_boost(walked, Walks().gamma), rng.permutation(len(features)), Walks(), rng
    )
    second, learnt = peers.gensim_vectors(walks, SkipGram())
    joined = np.hstack([features[taught], learnt[taught]])
    third, _ = measure.timed(lambda: peers.network().fit(joined, labels))
    return first + second + third, f"{first:.1f} + {second:.1f} + {third:.1f} s"


def _in_running_spark(train: Path, pairs: Path, vectors: Path, output: Path) -> tuple[float, None]:
    with spark_context(Config()) as context:
        importlib.import_module("spherere.spark.jobs")

        context.parallelize(range(context.defaultParallelism)).map(abs).collect()  # starts Python's workers
        settings = {"terms.vectors": str(vectors)}
        return measure.timed(
            lambda: spherere.train(train, output, pairs=pairs, preset="fast", settings=settings)
        )[0], None


def run_rows(bench: Bench) -> Iterator[Row]:
    for name in _SETS:
        options = bench.run_options(name)
        peer = measure.function(_three_fits, *bench.set_files(name))
        for way, ours in (
            ("the command", measure.command("run", *options, f"--output={bench.fresh('run')}")),
            ("spark-submit", measure.submitted("run", *options, f"--output={bench.fresh('run')}")),
            (
                "Python, Spark running",
                measure.function(_in_running_spark, *bench.set_files(name), bench.fresh("run")),
            ),
        ):
            yield Row(f"run, {name}, {way}", ours, "three library fits", peer, peer.result)


def worker_rows(bench: Bench) -> Iterator[Row]:
    """The training stages of a run on K&H+N, the start of their ranks included."""
    seconds = []
    for workers in (2, 1):
        output = bench.fresh("workers")
        measure.command(
            "run", *bench.run_options("KHN"), f"--output={output}", f"--workers={workers}", cores=workers
        )
        stages = json.loads((output / "metrics.json").read_text())["stages"]
        seconds.append({name: stages[name]["seconds"] for name in _TRAINING_STAGES})
    two, one = ({**spent, "all three": sum(spent.values())} for spent in seconds)
    for name in two:
        yield Row(f"two workers, {name}", Cost(two[name]), "one worker, one core", Cost(one[name]))

import numpy as np
import pytest

from benchmarks import measure
from benchmarks.inputs import made_up_vectors
from benchmarks.speed import kernels
from benchmarks.speed.bench import Bench
from benchmarks.speed.reading import vector_rows
from spherere.method.arrays import one_hot
from spherere.method.walks import candidate_boost, minibatch_walks
from spherere.method.weights import pair_set


def test_the_samplers_peer_draws_the_same_steps():
    rng = np.random.default_rng(0)
    labelled = np.arange(8) < 4
    priors = np.where(labelled[:, None], one_hot(np.arange(8) % 2, 2), rng.dirichlet([1, 1], 8))
    pairs = pair_set(rng.normal(size=(2, 3, 3)), rng.normal(size=(8, 3)), np.arange(8), priors, labelled)
    boost, starts = candidate_boost(pairs, 2), np.zeros(4000, int)
    ours = minibatch_walks(pairs, boost, starts, 2, kernels.MINIBATCH, rng)
    theirs = kernels.all_weights_walks(pairs, boost, starts, rng)
    assert np.bincount(ours[:, 1]) / 4000 == pytest.approx(np.bincount(theirs[:, 1]) / 4000, abs=0.03)


def test_a_group_of_the_benchmark_gives_a_row_per_case(tmp_path):
    first, again = vector_rows(Bench(tmp_path, tmp_path, shrink=100))
    assert [first.work, again.work] == [
        f"a .vec file of 10,000 words, {when}" for when in ("first time", "again")
    ]
    assert all(first.cells()[3:])
    assert made_up_vectors(tmp_path, 10_000).read_text().count("\n") == 10_001


def test_a_failed_command_is_not_timed_as_a_quick_one(tmp_path):
    with pytest.raises(SystemExit, match="no such file"):
        measure.command("score", tmp_path / "gold.tsv", tmp_path / "predicted.tsv")

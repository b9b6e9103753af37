"""Two real ranks in a Spark barrier stage, against one."""

import numpy as np
import psutil
import pytest

from spherere.components.sphere import SkipGram
from spherere.components.sphere.skipgram import train_skipgram
from spherere.evaluation.retrieval import average_precision
from spherere.method.inputs import Ends, Inputs
from spherere.method.network import Recipe, TermReading, as_weights, log_probabilities
from spherere.spark.cluster import ContextCluster
from spherere.stages.runner import Runner
from spherere.stages.settings import Job
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.training.network import Examples, train_network
from spherere.training.session import checksum
from tests.world import answers, metrics


def learn_both(task, exchange):
    """Trains a skip-gram and a classifier on made-up data, and tells what this rank read."""
    if not exchange:
        task.collective._all_reduce = lambda tensor: None
    rng, rank, size = np.random.default_rng(0), task.collective.rank, task.collective.size
    groups = np.arange(2000) % 4
    walks = rng.permutation(rng.integers(500, size=(2000, 25)) * 4 + groups[:, None])
    learnt = train_skipgram(walks[rank::size], np.bincount(walks.ravel()), SkipGram(), 0, task.training())
    vectors, read = np.eye(4)[groups] + 0.3 * rng.normal(size=(2000, 4)), []

    def features(rows):
        read.append(rows.tolist())
        return np.zeros((len(rows), 0), np.float32), None

    every = np.arange(2000)
    examples = Examples(4, groups, features, ends := Ends(vectors, every, every))
    recipe = Recipe(hidden=128, epochs=9, min_steps=100, max_steps=4000, rate=0.006, batch=100)
    weights, _ = train_network(
        examples, every[:1000], recipe, 0, task.training(), TermReading(np.zeros((4, 4, 4), np.float32), 0.55)
    )
    guesses = log_probabilities(as_weights(weights), Inputs(np.zeros((2000, 0)), ends)).argmax(axis=1)
    listening = [entry.laddr.ip for entry in psutil.Process().net_connections() if entry.status == "LISTEN"]
    return {
        "skipgram": [
            checksum([learnt.vectors, learnt.contexts]),
            average_precision(learnt.vectors, groups)["ap@10"],
        ],
        "classifier": [checksum(weights.values()), float((guesses == groups)[1000:].mean())],
        "epoch": [row for rows in read[1:6] for row in rows],
        "listening": listening,
    }


def ranks(spark, folder, workers, collective="horovod", exchange=True):
    runner = Runner(ContextCluster(spark), OutputFolder(Location.of(folder)), Job(collective=collective))
    return runner.train(learn_both, workers, exchange=exchange)


def assert_in_step(two, one, part):
    (first, score), (second, _) = (rank[part] for rank in two)
    assert first == second
    assert one[part][1] > 0.9
    assert score == pytest.approx(one[part][1], abs=0.01)


@pytest.fixture(scope="module")
def one(spark, tmp_path_factory):
    return ranks(spark, tmp_path_factory.mktemp("one"), 1)[0]


@pytest.mark.parametrize("collective", ["horovod", "torch"])
def test_two_ranks_share_the_data_and_end_as_one_does(spark, one, tmp_path, collective):
    two = ranks(spark, tmp_path, 2, collective)
    assert sorted(two[0]["epoch"] + two[1]["epoch"]) == list(range(1000))
    assert len(two[0]["epoch"]) == 500
    assert_in_step(two, one, "skipgram")
    assert_in_step(two, one, "classifier")
    assert {address for rank in two for address in rank["listening"]} == {"127.0.0.1"}


def test_without_the_exchange_those_checks_fail(spark, one, tmp_path):
    two = ranks(spark, tmp_path, 2, exchange=False)
    for part in ("skipgram", "classifier"):
        with pytest.raises(AssertionError):
            assert_in_step(two, one, part)


def test_a_job_on_two_horovod_workers_repeats_and_scores_as_one(trained, world, tmp_path):
    two, one = world.run(tmp_path / "first", workers=2), metrics(trained)
    for name, (first, second) in two["fit"]["ranks"].items():
        assert first["checksum"] == second["checksum"]
        assert first["rows_read"] + second["rows_read"] >= one["fit"]["ranks"][name][0]["rows_read"]
    walks_read = [sum(rank["rows_read"] for rank in run["fit"]["ranks"]["skipgram"]) for run in (one, two)]
    assert walks_read[0] == walks_read[1]
    assert two["scores"]["f1"] == pytest.approx(one["scores"]["f1"], abs=0.01)
    assert two["retrieval"]["ap@10"] == pytest.approx(one["retrieval"]["ap@10"], abs=0.01)
    world.run(tmp_path / "second", workers=2)
    assert answers(tmp_path / "second") == answers(tmp_path / "first")


def test_in_local_mode_nothing_listens_beyond_loopback(trained):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = {
        entry.laddr.ip
        for process in processes
        for entry in process.net_connections()
        if entry.status == "LISTEN"
    }
    assert listening
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_doctor_joins_two_ranks(spark, command, tmp_path):
    printed = command("doctor", "--output", tmp_path)
    assert "ok    horovod: 2 ranks joined" in printed
    assert not list(tmp_path.iterdir())

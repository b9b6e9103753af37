"""Whatever fails, the same command again gives the uninterrupted run's predictions."""

import os
import shutil
import signal
import sys
import threading
import time

import psutil
import pytest

from spherere import Model
from spherere.errors import SphereREError
from tests.jobs.processes import descendants, started, wait_for, wait_until_gone
from tests.world import metrics, predictions, write_rows


def redone(result):
    return [name for name, cost in result["stages"].items() if not cost.get("reused")]


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "out")


def test_a_rerun_redoes_exactly_what_depends_on_a_change(copy, world, tmp_path):
    assert redone(world.run(copy)) == ["count_changes"]
    assert redone(world.run(copy, decision__min_confidence=0.6)) == [
        "sample_pairs",
        "weigh_kinds",
        "predict_pairs",
        "sum_up",
        "count_changes",
        "write_model",
    ]
    assert redone(world.run(copy, classifier__hidden=8))[0] == "train_classifier"
    stages = redone(world.run(copy, write_rows(tmp_path / "new.tsv", world.new_rows)))
    assert stages[:4] == ["read_pairs", "find_new_terms", "describe_new_terms", "sample_candidates"]
    assert len(list(copy.glob("_work/train_classifier-*"))) == 1


def test_a_failed_write_is_an_error_that_leaves_the_last_results(copy, trained, world):
    stage = next(copy.glob("_work/predict_pairs-*"))
    shutil.rmtree(stage)
    (stage / "00000.predictions").mkdir(parents=True)
    with pytest.raises(
        SphereREError, match=r"Stage predict_pairs failed: IsADirectoryError[^\n]*\nThe same command"
    ):
        world.run(copy)
    assert predictions(copy) == predictions(trained)
    (stage / "00000.predictions").rmdir()
    assert redone(world.run(copy))[0] == "predict_pairs"
    assert predictions(copy) == predictions(trained)


def test_a_killed_horovod_rank_goes_on_from_the_checkpoint(spark, world, tmp_path):
    settings = {"workers": 2, "classifier__min_steps": 1500, "job__checkpoint_seconds": 0.05}
    world.run(tmp_path / "calm", **settings)
    output = shutil.copytree(tmp_path / "calm", tmp_path / "out")
    for stage in ("train_classifier", "calibrate", "fit_decision", "predict_pairs"):
        shutil.rmtree(next(output.glob(f"_work/{stage}-*")))

    def kill_a_rank():
        deadline = time.monotonic() + 120
        while (
            not any(output.glob("_work/train_classifier-*/_checkpoints/0*")) and time.monotonic() < deadline
        ):
            time.sleep(0.005)
        workers = descendants(psutil.Process(), "spherere.spark.daemon")
        ranks = [
            process
            for process in workers
            if process.parent() in workers
            and any(entry.status == "LISTEN" for entry in process.net_connections())
        ]
        ranks[-1].kill()

    killer = threading.Thread(target=kill_a_rank)
    killer.start()
    result = world.run(output, **settings)
    killer.join()
    assert all(rank["resumed_at"] > 0 for rank in result["fit"]["ranks"]["classifier"])
    assert predictions(output) == predictions(tmp_path / "calm")


def test_the_driver_is_killed_in_a_map_a_shuffle_and_a_training(trained, world, tmp_path):
    """Each attempt finishes the stage that the last one died in, and dies in a later one."""
    output, log = tmp_path / "out", tmp_path / "log"
    command = [sys.executable, "-m", "spherere", "run", *world.arguments(output)]
    for name in ("train_prior", "find_new_terms", "train_classifier"):
        stage = metrics(trained)["stages"][name]["title"]
        with started(command, log) as driver:
            wait_for(lambda stage=stage: f" {stage}\n" in log.read_text(), driver, log)
            time.sleep(0.01)
            driver.send_signal(signal.SIGSTOP)
            others = driver.children(recursive=True)
            driver.kill()
            wait_until_gone(others)
        assert not (output / "predictions").exists()
    assert "train_prior" not in redone(world.run(output))
    assert predictions(output) == predictions(trained)


@pytest.mark.parametrize(
    "damaged",
    ["model/prior-*", "predictions/part-*", "_work/sample_walks-*/00001.*", "_work/sum_up-*/_stage.json"],
)
def test_what_is_damaged_is_made_again(copy, trained, world, damaged):
    file = next(copy.glob(damaged))
    for twin in copy.glob("_work/*/*"):  # a published file is a hard link to a stage's
        if twin.is_file() and twin.read_bytes() == file.read_bytes() and twin != file:
            twin.unlink()
            twin.hardlink_to(file)
    size = file.stat().st_size
    os.truncate(file, size // 2)
    assert "read_labelled" not in redone(world.run(copy))
    assert file.stat().st_size > size // 2
    assert predictions(copy) == predictions(trained)
    assert Model.load(copy).predict(world.test_rows) == predictions(trained)["relation"].to_pylist()

"""The runner on real Spark, with stages of a few lines."""

import logging
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np

from spherere.method.arrays import Array
from spherere.spark.cluster import ContextCluster
from spherere.stages import progress
from spherere.stages.cluster import Shuffle
from spherere.stages.runner import Runner
from spherere.stages.settings import Job
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from tests.world import ROOT


@dataclass(frozen=True)
class Numbers(Artifact):
    values: Array


@dataclass(frozen=True)
class ByRemainder(Shuffle):
    """Messages are larger than the pieces in which they travel, and the last block gets none."""

    senders = 3
    blocks = 3

    def send(self, sender):
        numbers = np.arange(100_000 * sender, 100_000 * (sender + 1))
        return [(block, numbers[numbers % 2 == block]) for block in range(2)]

    def gather(self, block, messages):
        return np.concatenate([np.zeros(0, int), *messages])


def keep(task: Task, values: Array, offset: int) -> Stored[Numbers]:
    return task.save(Numbers(values + offset))


@stage("Taking its time")
def dawdle(task: Task) -> None:
    session = task.training()
    for step in range(1, 61):
        time.sleep(0.1)
        session.report(step, 60)


def runner_in(spark, folder):
    return Runner(ContextCluster(spark), OutputFolder(Location.of(folder)), Job())


def test_a_shuffle_keeps_order_and_only_its_damaged_block_is_done_again(spark, tmp_path):
    even, *_ = runner_in(spark, tmp_path / "first").reduce(keep, ByRemainder(), offset=10)
    even.file.write_bytes(b"")
    (tmp_path / "first").rename(tmp_path / "moved")
    (odd,) = (tmp_path / "moved").glob("_work/keep-*/00001.*")
    written = odd.stat().st_mtime_ns
    results = runner_in(spark, tmp_path / "moved").reduce(keep, ByRemainder(), offset=10)
    assert [stored.load().values.tolist() for stored in results] == [
        list(range(10, 300_010, 2)),
        list(range(11, 300_010, 2)),
        [],
    ]
    assert odd.stat().st_mtime_ns == written


def test_a_long_stage_tells_its_step_and_the_time_left(spark, tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setattr(
        logging.getLogger(progress.__name__), "info", lambda text, *values: said.append(text % values)
    )
    runner_in(spark, tmp_path).one(dawdle)
    assert any(re.fullmatch(r"Taking its time: step \d+ of 60, 00:\d\d left", line) for line in said), said


def test_an_edit_changes_the_fingerprints_of_the_code_that_it_touches(tmp_path):
    package = shutil.copytree(
        ROOT / "spherere", tmp_path / "spherere", ignore=shutil.ignore_patterns("__pycache__")
    )
    modules = ["spherere.terms.blocks", "spherere.components.prior.fit", "spherere.spark.apply"]
    code = f"from spherere.stages.fingerprint import code_version; print(*map(code_version, {modules}))"

    def versions():
        return np.array(
            subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
        )

    def changed_by(name):
        before = versions()
        with (package / name).open("a") as file:
            file.write("\n")
        return (versions() != before).tolist()

    assert changed_by("evaluation/report/page.css") == [False, False, True]
    assert changed_by("features/votes.py") == [False, True, True]
    assert changed_by("storage/pairs/delimited.py") == [True, True, True]

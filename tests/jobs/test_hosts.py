"""Ranks on two hosts. The addresses are those reserved for examples, and exist only in the namespaces."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from spherere import SphereREError
from spherere.spark.session import java_cause
from tests.jobs.hosts import host, link
from tests.jobs.processes import PATIENCE, started, user_environment, wait_for
from tests.world import ROOT, predictions

ALPHA, BETA = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def hosts(tmp_path):
    with host("alpha", tmp_path) as alpha, host("beta", tmp_path) as beta:
        yield alpha, beta


def test_two_debian_hosts_give_the_labels_of_two_local_workers(hosts, on_two_workers, world, tmp_path):
    (alpha, beta), master = hosts, f"spark://{ALPHA}:7077"
    link(alpha, beta, f"{ALPHA}/24", f"{BETA}/24")
    environment = user_environment(
        SPARK_DAEMON_MEMORY="512m",
        SPARK_DAEMON_JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
        SPARK_LOCAL_DIRS=str(tmp_path),
    )
    environment.pop("SPARK_LOCAL_IP", None)
    with ExitStack() as stack:

        def start(where, name, *command):
            log = tmp_path / f"{name}.log"
            return stack.enter_context(started(where.command(*command), log, env=environment)), log

        daemon, log = start(
            alpha, "master", "spark-class", "org.apache.spark.deploy.master.Master", "--host", ALPHA
        )
        wait_for(lambda: "ALIVE" in log.read_text(), daemon, log)
        for where, name in ((alpha, "alpha"), (beta, "beta")):
            sizes = "--cores", 1, "--memory", "1g", "--work-dir", tmp_path / name
            worker = "org.apache.spark.deploy.worker.Worker"
            start(where, name, "spark-class", worker, *sizes, master)
        # The driver goes by its name, so the executor beside it comes from loopback.
        beta.run(f"echo '{ALPHA} alpha' >> '{tmp_path / 'beta.hosts'}'")
        spark = {
            "spark.master": master,
            "spark.driver.host": "alpha",
            "spark.driver.bindAddress": "0.0.0.0",
            "spark.pyspark.python": sys.executable,
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        driver, log = start(
            alpha,
            "driver",
            "spark-submit",
            *(f"--conf={key}={value}" for key, value in spark.items()),
            ROOT / "jobs/run.py",
            *world.arguments(tmp_path / "out"),
            "--workers=2",
            "--set=job.wait_seconds=200",
        )
        assert driver.wait(PATIENCE) == 0, log.read_text()
    assert predictions(tmp_path / "out") == predictions(on_two_workers)


def two_ranks(hosts, folder, *seen):
    with ExitStack() as stack:
        logs = [folder / f"{rank}.log" for rank in range(2)]
        commands = [
            where.command(sys.executable, ROOT / "tests/jobs/rank.py", rank, folder, *seen)
            for rank, where in enumerate(hosts)
        ]
        for rank in [stack.enter_context(started(*both)) for both in zip(commands, logs, strict=True)]:
            rank.wait(PATIENCE)
    return [log.read_text().splitlines()[-1] for log in logs]


def joined_on(address):
    return json.dumps([[3.0, [address]]] * 2)


def test_ranks_join_over_ipv6(hosts, tmp_path):
    link(*hosts, "2001:db8::1/64", "2001:db8::2/64")
    printed = two_ranks(hosts, tmp_path, "[0:0:0:0:0:0:0:1]", "[2001:db8:0:0:0:0:0:2]")
    assert printed == [joined_on("2001:db8::1"), joined_on("2001:db8::2")]


def test_ranks_join_behind_nat(hosts, tmp_path):
    link(*hosts, f"{ALPHA}/24", f"{BETA}/24")
    for where in hosts:
        where.run("ip route add default dev eth0")
    assert two_ranks(hosts, tmp_path, "203.0.113.1", "203.0.113.1") == [joined_on(ALPHA), joined_on(BETA)]


def test_ranks_that_cannot_reach_each_other_say_who_and_why(hosts, tmp_path):
    link(*hosts, f"{ALPHA}/24", "198.51.100.2/24")
    first, second = two_ranks(hosts, tmp_path, ALPHA, "198.51.100.2")
    assert f"Rank 0 on alpha ({ALPHA}) cannot reach rank 1 on beta (198.51.100.2" in first
    assert "Network is unreachable" in second


def test_local_mode_stays_on_loopback_when_the_name_resolves_beyond_it(tmp_path):
    with host("alpha", tmp_path, ALPHA) as alpha, host("beta", tmp_path) as beta:
        link(alpha, beta, f"{ALPHA}/24", f"{BETA}/24")
        environment, log, sockets = user_environment(), tmp_path / "log", set()
        environment.pop("SPARK_LOCAL_IP", None)
        command = alpha.command("spark-submit", ROOT / "spherere/__main__.py", "doctor")
        with started(command, log, env=environment) as doctor:
            while doctor.poll() is None:
                table = subprocess.check_output(alpha.command("ss", "-Htan"), text=True)
                sockets |= {line.split()[3].rpartition(":")[0] for line in table.splitlines()}
    assert "2 ranks joined" in log.read_text()
    assert sockets <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}


def test_a_horovod_from_elsewhere_is_refused_where_it_would_listen_wrongly(monkeypatch):
    from spherere.training import horovod

    monkeypatch.setattr(horovod, "version", lambda package: "0.28.1")
    monkeypatch.setattr(horovod.socket, "gethostname", lambda: "127.0.1.1")
    horovod._check_build("127.0.0.1")
    with pytest.raises(SphereREError, match="build-horovod"):
        horovod._check_build(ALPHA)


def test_a_failed_barrier_stage_shows_its_cause(spark):
    def crash(rows):
        import os

        os._exit(1)

    with pytest.raises(Exception, match="barrier") as failure:
        spark.parallelize(range(2), 2).barrier().mapPartitions(crash).collect()
    assert "Python worker exited unexpectedly" in java_cause(failure.value)

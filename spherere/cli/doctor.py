"""`spherere doctor`: checks what a job needs, and prints a line for each check."""

import argparse
import tempfile
import uuid
from collections.abc import Iterator

from spherere.cli.common import config_from
from spherere.config import Config
from spherere.errors import SphereREError, counted
from spherere.pipeline import check_collective, spark_runner
from spherere.storage.location import Location, redact
from spherere.storage.output import OutputFolder
lazy from spherere.spark import doctor as stages
lazy from spherere.spark.cluster import ContextCluster
lazy from spherere.spark.session import check_slots, java_version, task_slots
lazy from spherere.stages.runner import Runner

_MAX_TASKS = 64


def doctor(options: argparse.Namespace) -> int:
    config, healthy = config_from(options), True
    with tempfile.TemporaryDirectory() as scratch:
        folder = OutputFolder(Location.of(options.output or scratch) / f"_doctor-{uuid.uuid4().hex[:8]}")
        try:
            for good, line in _checks(config, folder, options.master):
                healthy &= good
                print(f"{'ok  ' if good else 'FAIL'}  {line}", flush=True)
        except (SphereREError, OSError) as error:
            print(f"FAIL  {redact(str(error))}")
            return 1
    return int(not healthy)


def _checks(config: Config, folder: OutputFolder, master: str | None) -> Iterator[tuple[bool, str]]:
    probe = folder.root / "probe"
    probe.write_bytes(b"spherere")
    try:
        yield (probe.read_bytes() == b"spherere", f"storage: the driver writes and reads {folder.root}")
        with spark_runner(folder, config.model_copy(update={"workers": 1}), master) as runner:
            yield from _cluster_checks(runner, config, probe)
    finally:
        folder.root.delete()


def _cluster_checks(runner: Runner, config: Config, probe: Location) -> Iterator[tuple[bool, str]]:
    if not isinstance(runner.cluster, ContextCluster):
        raise SphereREError(
            "Spark Connect tells a client too little to check. Run this through spark-submit."
        )
    context, own = runner.cluster.context, stages.versions()
    yield True, f"Spark {context.version} on Java {java_version(context)}, master {context.master}"
    yield True, "driver: " + ", ".join(f"{name} {version}" for name, version in own.items())
    check_slots(context, config)
    slots = max(task_slots(context), 1)
    reports = runner.map(stages.inspect_executor, [probe] * min(2 * slots, _MAX_TASKS))
    for (host, device), report in {(report.host, report.device): report for report in reports}.items():
        unlike = [f"{name} {version}" for name, version in report.versions.items() if version != own[name]]
        yield (
            not unlike,
            f"executor on {host}: device {device}, "
            + (f"unlike the driver: {', '.join(unlike)}" if unlike else "same versions"),
        )
        yield (
            report.shares_storage,
            f"executor on {host}: "
            + (
                "reads and writes the storage"
                if report.shares_storage
                else "cannot see the driver's files. Give an --output that all machines share"
            ),
        )
    if not all(report.shares_storage for report in reports):
        return  # ranks find each other through it
    has_collective = config.job.collective == "torch" or own["horovod"] != "none"
    workers = config.workers if config.workers > 1 else min(2, slots) if has_collective else 1
    if workers == 1:
        yield (
            True,
            "one worker needs no collective"
            + ("" if has_collective else "; for several, run `spherere build-horovod`"),
        )
        return
    check_collective(config)
    sums = runner.train(stages.join_ranks, workers)
    yield (
        sums == [workers] * workers,
        f"{config.job.collective}: {counted(workers, 'rank')} joined and added up",
    )

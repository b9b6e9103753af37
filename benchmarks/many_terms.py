"""`predict` on one Parquet file of very many distinct terms, on two executors of a standalone cluster.

python -m benchmarks.many_terms out/terms
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyspark

import spherere
from benchmarks import measure
from benchmarks.inputs import made_up_vectors
from spherere.cli.common import format_table

PORT, OPEN_FILES = 7078, 1024
KINDS, LABELLED_TERMS, PAIRS_PER_TERM = 1000, 10_000, 4


def made_up_pairs(file: Path, words: int, seed: int) -> Path:
    """Each word is a subject four times, in random order, and half the objects are of its kind."""
    if file.exists():
        return file
    rng = np.random.default_rng(seed)
    subjects, objects = (
        rng.permutation(words * PAIRS_PER_TERM) % words,
        rng.integers(words, size=words * PAIRS_PER_TERM),
    )
    objects = np.where(rng.random(len(objects)) < 0.5, objects - objects % KINDS + subjects % KINDS, objects)
    labels = pc.if_else(objects % KINDS == subjects % KINDS, "coord", "unrelated")
    columns = [
        pc.binary_join_element_wise("w", pa.array(side).cast(pa.string()), "") for side in (subjects, objects)
    ]
    pq.write_table(pa.table([*columns, labels], ["subject", "object", "relation"]), file)
    return file


@contextmanager
def cluster(folder: Path) -> Iterator[psutil.Process]:
    log, environment = (
        folder / "cluster.log",
        os.environ | {"SPARK_HOME": pyspark.__path__[0], "TMPDIR": str(folder)},
    )
    with log.open("w") as stream:
        command = [measure.ROOT / "deploy/local-cluster.sh", str(PORT)]
        script = psutil.Popen(command, stdout=stream, stderr=stream, env=environment)
    try:
        while log.read_text().count("Successfully registered with master") < 2:
            if script.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.2)
        yield script
    finally:
        for process in [*script.children(recursive=True), script]:
            with suppress(psutil.Error):
                process.kill()


def predict(executors: psutil.Process, model: Path, pairs: Path, output: str) -> list[object]:
    """A row of the table. Spark's start is the driver's CPU time before the job first writes."""
    folder = Path(output.removeprefix("local://"))
    shutil.rmtree(folder, ignore_errors=True)
    spark = [f"--master=spark://127.0.0.1:{PORT}", f"--conf=spark.pyspark.python={sys.executable}"]
    job = [measure.ROOT / "jobs/predict.py", f"--model={model}", f"--pairs={pairs}", f"--output={output}"]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    idle, cpu, own, largest = set(executors.children(recursive=True)), dict[int, float](), set[int](), 0
    started, start = time.perf_counter(), 0.0
    with (pairs.parent / "driver.log").open("w") as log:
        submit = Path(sys.executable).with_name("spark-submit")
        driver = psutil.Popen([submit, *spark, *job], env=environment, stdout=log, stderr=subprocess.STDOUT)
    while driver.poll() is None:
        with suppress(psutil.Error):
            drivers = {driver, *driver.children(recursive=True)}
            own |= {process.pid for process in drivers}
            for process in drivers | set(executors.children(recursive=True)) - idle:
                cpu[process.pid] = sum(process.cpu_times()[:2])
                largest = max(largest, process.memory_info().rss)
        if not any(folder.glob("_work/*-*")):
            start = sum(cpu.get(pid, 0) for pid in own)
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    if driver.returncode:
        raise SystemExit((pairs.parent / "driver.log").read_text()[-3000:])
    metrics = json.loads((folder / "metrics.json").read_text())
    stages = [
        (cost["title"], cost["blocks"], cost["seconds"], cost["cpu_seconds"])
        for cost in metrics["stages"].values()
    ]
    print(format_table([("stage", "tasks", "seconds", "CPU seconds"), *stages]), flush=True)
    costs = list(metrics["stages"].values())
    alone = sum(cost["cpu_seconds"] for cost in costs if cost["blocks"] == 1)
    on_driver, total = sum(cpu.get(pid, 0) for pid in own), sum(cpu.values())
    # A worker's own peak also covers the moments between two looks.
    largest = max(largest, 2**20 * max(cost["peak_memory_mb"] for cost in costs))
    last = pq.read_table(max(folder.glob("predictions/*"))).slice(0, 20_000)
    agreed = np.mean(np.array(spherere.Model.load(model).predict(last)) == last["relation"].to_pylist())
    shutil.rmtree(folder)
    return [
        metrics["pairs"],
        seconds,
        total,
        start,
        on_driver - start,
        alone,
        (on_driver - start + alone) / (total - start),
        largest / 1e9,
        agreed,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--terms", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--words", type=int, default=5_000_000, help="in the vector file")
    parser.add_argument("--dimension", type=int, default=100)
    parser.add_argument(
        "--joined", action="store_true", help="bring rows through the shuffle, as on an object store"
    )
    options = parser.parse_args()
    folder = options.folder.absolute()
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    vectors = made_up_vectors(folder, options.words, KINDS, options.dimension)
    train, model = made_up_pairs(folder / "train.parquet", LABELLED_TERMS, 0), folder / f"run-{vectors.stem}"
    measure.command(
        "run", f"--train={train}", f"--pairs={train}", f"--vectors={vectors}", f"--output={model}"
    )
    rows: list[list[object]] = [
        [
            "terms",
            "pairs",
            "seconds",
            "CPU",
            "start",
            "driver's",
            "lone tasks'",
            "serial",
            "largest GB",
            "as in process",
        ]
    ]
    with cluster(folder) as executors:
        for terms in options.terms:
            pairs = made_up_pairs(folder / f"pairs-{terms}.parquet", terms, 1)
            rows.append(
                [terms, *predict(executors, model, pairs, f"{'local://' * options.joined}{folder}/out")]
            )
    print(format_table(rows, left=0))


if __name__ == "__main__":
    main()

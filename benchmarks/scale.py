"""`run` and `predict` on ten million WordNet pairs, a million of them labelled.

python -m benchmarks.scale out/scale
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from examples.wordnet import read_synsets, relations_of
from spherere.cli.common import format_table

FILE_PAIRS = 100_000
VECTORS = "sentence-transformers/all-MiniLM-L6-v2"


def generate(folder: Path, labelled: int, files: int) -> None:
    """WordNet's direct relations and its words two levels up, among switched pairs."""
    synsets, rng = read_synsets(), np.random.default_rng(0)
    related = {triple for synset in synsets.values() for triple in relations_of(synset, synsets)}
    for synset in synsets.values():
        parents = [synsets[target] for symbol, target, *_ in synset.pointers if symbol == "@"]
        above = [
            synsets[target] for parent in parents for symbol, target, *_ in parent.pointers if symbol == "@"
        ]
        related |= {
            (word, other, "hypernym") for top in above for word in synset.words for other in top.words
        }
    table = pa.table(list(zip(*sorted(related), strict=True)), ["subject", "object", "relation"])
    table = table.take(rng.permutation(len(table)))
    taught, rest = (
        table.slice(0, min(labelled // 2, len(table) // 2)),
        table.slice(min(labelled // 2, len(table) // 2)),
    )

    def mixed(positives: pa.Table, size: int) -> pa.Table:
        switched = [
            table[side].take(rng.integers(len(table), size=size - len(positives)))
            for side in ("subject", "object")
        ]
        negatives = pa.table([*switched, pa.repeat("unrelated", len(switched[0]))], table.column_names)
        return pa.concat_tables([positives, negatives]).take(rng.permutation(size))

    for name in ("all", "tenth", "later"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(np.array_split(np.arange(len(rest)), files + 1)):
        file = folder / ("all" if number < files else "later") / f"{number:04}.parquet"
        pq.write_table(mixed(rest.take(rows[:FILE_PAIRS]), FILE_PAIRS), file)
        if number < files // 10:
            (folder / "tenth" / file.name).hardlink_to(file)
    pq.write_table(mixed(taught, labelled), folder / "train.parquet")


def watched(name: str, output: Path, arguments: list[str]) -> None:
    """Run a command. Print its time, its processes' peak memory, and its stages."""
    started, largest, together = time.monotonic(), 0, 0
    job = psutil.Popen(
        [sys.executable, "-m", "spherere", *arguments, f"--output={output}", "--quiet"],
        stdout=subprocess.DEVNULL,
    )
    while job.poll() is None:
        with suppress(psutil.Error):
            memory = [process.memory_full_info() for process in (job, *job.children(recursive=True))]
            largest, together = (
                max(largest, *(each.rss for each in memory)),
                max(together, sum(each.pss for each in memory)),
            )
        time.sleep(1)
    if job.returncode:
        raise SystemExit(f"{name} failed")
    metrics = json.loads((output / "metrics.json").read_text())
    print(
        f"\n{name}: {time.monotonic() - started:.0f} s, largest process {largest / 1e9:.2f} GB, all "
        f"{together / 1e9:.2f} GB, F1 {metrics['scores']['f1']:.4f}, AP@10 "
        f"{metrics['retrieval']['ap@10']:.3f}"
    )
    stages = [
        (
            stage,
            "reused" if cost.get("reused") else f"{cost['seconds']:.1f}",
            cost["peak_memory_mb"],
            cost["bytes_written"] // 10**6,
            cost["bytes_exchanged"] // 10**6,
        )
        for stage, cost in metrics["stages"].items()
    ]
    print(
        format_table([("stage", "seconds", "worker MB", "written MB", "exchanged MB"), *stages]), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labelled", type=int, default=1_000_000)
    parser.add_argument("--files", type=int, default=100, help=f"of {FILE_PAIRS:,} pairs each")
    parser.add_argument("--steps", nargs="+", default=["tenth", "fold_in", "predict", "walks"])
    options, passed_on = parser.parse_known_args()
    folder = options.folder
    if not (folder / "train.parquet").exists():
        generate(folder, options.labelled, options.files)
    # The runs share a folder, so the stages that read only the labelled pairs are done once.
    run = ["run", f"--train={folder}/train.parquet", f"--vectors={VECTORS}", "--workers=2", *passed_on]
    predict = ["predict", f"--model={folder}/run/model", "--pairs", f"{folder}/all"]
    for step in options.steps:
        if step == "predict":
            watched("predict", folder / "predict", predict)
            watched("predict, after one more file", folder / "predict", [*predict, f"{folder}/later"])
        else:
            way = "walks" if step == "walks" else "fold_in"
            watched(
                f"run, {step}",
                folder / "run",
                [
                    *run,
                    f"--pairs={folder}/{'tenth' if step == 'tenth' else 'all'}",
                    f"--set=placement.way={way}",
                ],
            )


if __name__ == "__main__":
    main()

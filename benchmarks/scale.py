"""`run` and `predict` on ten million WordNet pairs, a million of them labelled, and on a million terms.

python -m benchmarks.scale out/large
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import measure
from benchmarks.inputs import FILE_PAIRS, SMALL_MODEL, made_up_vectors, write_collection
from spherere.cli.common import format_table
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.predictions import read_parquet

STEPS = ("walks,tenth", "walks,all", "fold_in,tenth", "fold_in,all", "predict", "vocabulary")


def watched(name: str, output: Path, *arguments: object) -> None:
    """Run a job. Print its time, its processes' peak memory, and its stages."""
    cost = measure.command(*arguments, f"--output={output}")
    metrics = json.loads((output / "metrics.json").read_text())
    print(
        f"\n{name}: {cost.seconds:.0f} s, largest process {cost.largest_gb:.2f} GB, all "
        f"{cost.together_gb:.2f} GB, "
        f"F1 {metrics['scores']['f1']:.4f}, AP@10 {metrics['retrieval']['ap@10']:.3f}"
    )
    stages = [
        (
            spent["title"],
            f"{spent['seconds']:.1f}" + " (reused)" * spent.get("reused", False),
            spent["peak_memory_mb"],
            spent["bytes_written"] // 10**6,
            spent["bytes_exchanged"] // 10**6,
        )
        for spent in metrics["stages"].values()
    ]
    print(
        format_table([("stage", "seconds", "worker MB", "written MB", "exchanged MB"), *stages]), flush=True
    )


def compare_incremental(folder: Path) -> None:
    """Predict a collection, add a file and predict again; then the same files in one go."""
    predict = ["predict", f"--model={folder}/run/model", "--pairs", folder / "all"]
    outputs = [OutputFolder(Location.of(folder / name)) for name in ("grown", "whole")]
    for output in outputs:
        output.root.delete()
    watched("predict", folder / "grown", *predict)
    watched("predict, after one more file", folder / "grown", *predict, folder / "later")
    watched("predict, all at once", folder / "whole", *predict, folder / "later")
    parts = zip(*(output.prediction_parts() for output in outputs), strict=True)
    print(
        "The two are",
        "equal" if all(read_parquet(a).equals(read_parquet(b)) for a, b in parts) else "DIFFERENT",
    )


def made_up_pairs(file: Path, words: int, seed: int) -> Path:
    """Each word is a subject once, and half the objects are of its kind."""
    rng, subjects = np.random.default_rng(seed), np.arange(words)
    objects = rng.integers(words, size=words)
    objects = np.where(rng.random(words) < 0.5, objects - objects % 1000 + subjects % 1000, objects) % words
    labels = np.where(objects % 1000 == subjects % 1000, "coord", "unrelated")
    columns = [np.char.add("w", side.astype(str)) for side in (subjects, objects)]
    pq.write_table(pa.table([*columns, labels], ["subject", "object", "relation"]), file)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labelled", type=int, default=1_000_000, help="and as many made-up terms")
    parser.add_argument("--files", type=int, default=100, help=f"of {FILE_PAIRS:,} pairs each")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    options, passed_on = parser.parse_known_args()
    folder, run = options.folder, ["run", "--workers=2", *passed_on]
    write_collection(folder, options.labelled, options.files)
    for step in options.steps:
        if step == "predict":
            compare_incremental(folder)
        elif step == "vocabulary":
            train, pairs = (
                made_up_pairs(folder / f"made-up-{seed}.parquet", options.labelled, seed) for seed in (0, 1)
            )
            vectors = made_up_vectors(folder, options.labelled)
            watched(
                "run, made-up terms",
                folder / step,
                *run,
                f"--train={train}",
                f"--pairs={pairs}",
                f"--vectors={vectors}",
            )
        else:  # these share a folder, so the stages that read only the labelled pairs are done once
            way, pairs = step.split(",")
            watched(
                f"run, {step}",
                folder / "run",
                *run,
                f"--train={folder}/train.parquet",
                f"--vectors={SMALL_MODEL}",
                f"--pairs={folder}/{pairs}",
                f"--set=placement.way={way}",
            )


if __name__ == "__main__":
    main()

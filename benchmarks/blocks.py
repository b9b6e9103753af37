"""Walks in eight blocks on two workers against one block, on a benchmark set's pairs sorted by label.

python -m benchmarks.blocks out/blocks TRAIN PAIRS
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from spherere import pipeline
from spherere.cli.common import format_table
from spherere.config import Config
from spherere.evaluation.retrieval import average_precision
from spherere.settings import load_config
from spherere.spark.session import spark_context
from spherere.storage.location import Location
from spherere.storage.pairs import read_table
from spherere.storage.predictions import column_vectors, write_tsv
from spherere.storage.settings import Input


def own_block_share(folder: Path) -> float:
    """Of a pair's ten nearest, the share that walked in its own block."""
    files = sorted(folder.glob("_work/compute_priors-*/*.safetensors"))
    blocks = np.concatenate([Location.of(file).read_arrays()["walk_block"] for file in files])
    return average_precision(column_vectors(pq.read_table(folder / "vectors")["vector"]), blocks)["ap@10"]


def main(folder: Path, train: str, pairs: str) -> None:
    table = read_table([pairs], Input(), labelled=True).sort_by("relation")
    write_tsv([table.select(["subject", "object", "relation"])], Location.of(folder / "sorted.tsv"))
    rows: list[list[object]] = [["blocks", "F1", "AP@10", "neighbours from the pair's own block"]]
    with spark_context(Config(workers=2)):
        for blocks in (1, 8):
            settings = {"workers": 2, "placement.way": "walks", "job.block_pairs": len(table) // blocks + 1}
            metrics = pipeline.run(
                train, folder / "sorted.tsv", folder / "run", load_config(settings=settings)
            )
            scores = metrics["scores"]["f1"], metrics["retrieval"]["ap@10"], own_block_share(folder / "run")
            rows.append([metrics["stages"]["walk_blocks"]["blocks"], *scores])
    print(format_table(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])

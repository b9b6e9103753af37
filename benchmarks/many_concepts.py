"""Times `discover` on made-up taxonomies: python -m benchmarks.many_concepts out/concepts"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors

from benchmarks import measure
from spherere.benchmark.placing import first_parent_right
from spherere.cli.common import format_table

DIMENSION, CHILDREN = 300, 8


def make_inputs(folder: Path, concepts: int, terms: int) -> pa.Table:
    """A concept's vector is near its parent's. Half are defined, and a third of the known have a synonym."""
    rng, size = np.random.default_rng(0), concepts + terms
    parents = np.concatenate(
        [(np.arange(concepts) - 1) // CHILDREN, rng.integers(concepts // CHILDREN, size=terms)]
    )
    vectors = rng.normal(size=(size, DIMENSION)).astype(np.float32)
    for row in range(1, size):
        vectors[row] += 0.8 * vectors[parents[row]]
    names = [
        "".join(chr(97 + letter) for letter in word) for word in rng.integers(26, size=(size + concepts, 9))
    ]
    definitions = [
        f"a {names[parents[row] if row % 4 else row // 2]} with {names[row // 3]}" * (row % 2 == 0)
        for row in range(size)
    ]
    rows = [
        (
            f"c{row}",
            names[row],
            f"c{parents[row]}" if row else "",
            names[size + row] * (row % 3 == 0),
            definitions[row],
        )
        for row in range(concepts)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    tables = {
        "known.tsv": [("id", "label", "parent", "synonyms", "definition"), *rows],
        "new.tsv": [("term", "definition"), *zip(names[concepts:size], definitions[concepts:], strict=True)],
    }
    for name, table in tables.items():
        (folder / name).write_text("".join("\t".join(row) + "\n" for row in table))
    keyed = KeyedVectors(DIMENSION)
    keyed.add_vectors(
        names, np.vstack([vectors, vectors[:concepts] + 0.4 * rng.normal(size=(concepts, DIMENSION))])
    )
    keyed.save_word2vec_format(str(folder / "words.bin"), binary=True)
    return pa.table({"subject": names[concepts:size], "object": [names[row] for row in parents[concepts:]]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[25_000, 100_000])
    options = parser.parse_args()
    table = [("concepts", "terms", "seconds", "GB", "first parent right")]
    for concepts in options.sizes:
        for terms in options.sizes:
            folder = options.output / f"{concepts}-{terms}"
            truth = make_inputs(folder, concepts, terms)
            files = {"vocabulary": "known.tsv", "terms": "new.tsv", "vectors": "words.bin", "output": "found"}
            cost = measure.command(
                "discover", *(f"--{option}={folder / name}" for option, name in files.items())
            )
            right = first_parent_right(pq.read_table(folder / "found/suggestions.parquet"), truth)
            table.append((concepts, terms, cost.seconds, cost.together_gb, right))
            stages = json.loads((folder / "found/metrics.json").read_text())["stages"]
            print({name: stage["seconds"] for name, stage in stages.items()}, flush=True)
    print(format_table(table, left=0))


if __name__ == "__main__":
    main()

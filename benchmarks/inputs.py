"""The benchmarks' large inputs: pairs from WordNet, and vector files."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from examples.wordnet import read_synsets, relations_of
from spherere.method.arrays import Array
from spherere.terms.sources import Source, vectors_by_source

FILE_PAIRS = 100_000
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSION = 300


def term_vectors(source: Source, terms: Sequence[str], folder: Path) -> Array:
    (vectors,) = vectors_by_source([source], terms, folder)
    return vectors


@cache
def related_pairs() -> pa.Table:
    """WordNet's direct relations and its words two levels up, shuffled."""
    synsets = read_synsets()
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
    return table.take(np.random.default_rng(0).permutation(len(table)))


def among_switched(positives: pa.Table, size: int, rng: np.random.Generator) -> pa.Table:
    """`size` pairs: the `positives`, and for the rest one related pair's subject with another's object."""
    table = related_pairs()
    switched = [
        table[side].take(rng.integers(len(table), size=size - len(positives)))
        for side in ("subject", "object")
    ]
    negatives = pa.table([*switched, pa.repeat("unrelated", len(switched[0]))], table.column_names)
    return pa.concat_tables([positives, negatives]).take(rng.permutation(size))


def write_collection(folder: Path, labelled: int, files: int) -> None:
    """`train.parquet`; `all` with its first `tenth`; and one file that comes `later`."""
    if (folder / "train.parquet").exists():
        return
    table, rng = related_pairs(), np.random.default_rng(0)
    taught = min(labelled, len(table)) // 2
    for name in ("all", "tenth", "later"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(np.array_split(np.arange(taught, len(table)), files + 1)):
        file = folder / ("all" if number < files else "later") / f"{number:04}.parquet"
        pq.write_table(among_switched(table.take(rows[: FILE_PAIRS // 20]), FILE_PAIRS, rng), file)
        if number < max(files // 10, 1):
            (folder / "tenth" / file.name).hardlink_to(file)
    pq.write_table(among_switched(table.slice(0, taught), labelled, rng), folder / "train.parquet")


def write_vectors(
    file: Path, count: int, chunks: Iterable[tuple[list[str], Array]], dimension: int = DIMENSION
) -> None:
    """A .vec file with four decimals, as fastText publishes them."""
    numerals = pa.array([f"{number / 10_000:.4f}" for number in range(-10_000, 10_001)])
    draft = file.with_suffix(".draft")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("w", encoding="utf-8") as stream:
        stream.write(f"{count} {dimension}\n")
        for words, vectors in chunks:
            cells = numerals.take((vectors.clip(-1, 1) * 10_000 + 10_000).astype(np.int32).ravel())
            rows = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(words) + 1) * dimension, cells), " ")
            stream.writelines(f"{word} {row}\n" for word, row in zip(words, rows.to_pylist(), strict=True))
    draft.rename(file)


def made_up_vectors(folder: Path, count: int, kinds: int = 1000, dimension: int = DIMENSION) -> Path:
    """Words w0, w1, ..., which cluster by their number modulo `kinds`."""
    file, rng = folder / f"made-up-{count}x{dimension}.vec", np.random.default_rng(0)
    if not file.exists():
        centres = rng.standard_normal((kinds, dimension), np.float32)
        chunks = (
            (
                [f"w{row}" for row in rows],
                0.05 * (centres[rows % kinds] + rng.standard_normal((len(rows), dimension), np.float32)),
            )
            for rows in np.array_split(np.arange(count), -(-count // 20_000))
        )
        write_vectors(file, count, chunks, dimension)
    return file

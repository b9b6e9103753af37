"""Scores the default settings on collections in which nearly all pairs are unrelated.

python -m benchmarks.real_collections known.tsv out/real --collections near.tsv random.tsv
python -m benchmarks.real_collections known.tsv out/real --hidden test.tsv
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa

import spherere
from spherere.cli.common import format_table
from spherere.config import Config
from spherere.method.arrays import unit
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location
from spherere.storage.pairs.reader import read_table
from spherere.storage.predictions import write_tsv
from spherere.terms.sources import resolve_source, vectors_by_source

UNRELATED_PER_RELATED = 19
COLUMNS = ["subject", "object", "relation"]


def read(file: Path) -> pa.Table:
    return read_table([str(file)], Config().input, labelled=True).select(COLUMNS)


def collections(known: pa.Table, hidden: pa.Table, searchers: list[str]) -> dict[str, pa.Table]:
    """The hidden terms' own pairs, and for each term its nearest known ones, or random ones."""
    related = {(row["subject"], row["object"]): row["relation"] for row in hidden.to_pylist()}
    terms = sorted({subject for subject, _ in related})
    others = sorted({*known["subject"].to_pylist(), *known["object"].to_pylist()} - {*terms})
    scores = {"random": np.random.default_rng(0).random((len(terms), len(others)))}
    for name in searchers:
        source = resolve_source(name, Config().terms, cache_folder(None))
        vectors = unit(vectors_by_source([source], terms + others, cache_folder(None))[0])
        scores[f"near by {name.rpartition('/')[2]}"] = vectors[: len(terms)] @ vectors[len(terms) :].T
    each, tables = round(UNRELATED_PER_RELATED * len(related) / len(terms)), {}
    for name, own in scores.items():
        rows = [(*pair, relation) for pair, relation in related.items()]
        for term, best in zip(terms, np.argsort(-own, axis=1)[:, : 2 * each], strict=True):
            rows += [(term, others[at], "unrelated") for at in best if (term, others[at]) not in related][
                :each
            ]
        tables[name] = pa.table(list(zip(*rows, strict=True)), COLUMNS)
    return tables


def scored(model: spherere.Model, collection: pa.Table) -> list:
    answers, gold = model.classify(collection), collection["relation"].to_numpy()
    given, confidence = answers["relation"].to_numpy(), answers["confidence"].to_numpy()
    related, right = given != "unrelated", given == gold
    sure = related & (confidence >= 0.9)
    f1 = 2 * np.sum(related & right) / (related.sum() + np.sum(gold != "unrelated"))
    return [
        len(gold),
        f1,
        right[related].mean(),
        confidence[related].mean(),
        int(sure.sum()),
        right[sure].mean(),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("known", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--collections", type=Path, nargs="+", default=[])
    parser.add_argument("--hidden", type=Path, help="pairs of new terms, to build collections around")
    parser.add_argument(
        "--searchers",
        nargs="+",
        default=[Config().terms.vectors[0], "sentence-transformers/all-MiniLM-L6-v2"],
        help="that find the near terms; the model knows the first and not the second",
    )
    options = parser.parse_args()
    tables = {file.stem: read(file) for file in options.collections}
    if options.hidden:
        tables |= collections(read(options.known), read(options.hidden), options.searchers)
    model = spherere.train(options.known, options.output / "run")
    rows = [["collection", "pairs", "F1", "precision", "mean confidence", "at 0.9", "of those right"]]
    for name, table in tables.items():
        write_tsv([table], Location.of(options.output / f"{name}.tsv"), header=True)
        rows.append([name, *(float(x) if isinstance(x, np.floating) else x for x in scored(model, table))])
    print(format_table(rows))


if __name__ == "__main__":
    main()

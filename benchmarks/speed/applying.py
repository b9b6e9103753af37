"""`predict` beside a pandas UDF that builds the paper's features and calls scikit-learn."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import spherere
from benchmarks import measure
from benchmarks.inputs import FILE_PAIRS
from benchmarks.speed import peers
from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.encoding import some_terms, their_encoding
from spherere.method.arrays import Array, unit
from spherere.stages.cores import local_cores
from spherere.storage.pairs import read_table
from spherere.storage.settings import Input
from spherere.storage.terms import encode_terms

_DIMENSION, _TIMED_TERMS = 384, 4096


def _pandas_udf(folder: Path, model: Path, pairs: Path, output: Path) -> tuple[float, int]:
    """Spark's start counts, as it does for the command. Making the vectors and the network does not."""
    from pyspark.sql.functions import pandas_udf

    sides = [pd.read_parquet(file, columns=["subject", "object"]) for file in sorted(pairs.iterdir())]
    terms = pd.Index(
        pd.concat([side[column].drop_duplicates() for side in sides for column in side]).unique()
    )
    del sides
    raw = np.random.default_rng(0).standard_normal((len(terms), _DIMENSION), np.float32)  # any take as long
    projections = spherere.Model.load(model).predictor.frame.projections
    vectors, wide = unit(raw[:, : projections.shape[1]]), np.hstack(list(projections))
    del raw

    def features(vectors: Array, subjects: Array, objects: Array) -> Array:
        projected = (vectors[subjects] @ wide).reshape(len(subjects), -1, len(wide))
        projected -= vectors[objects, None]
        return projected.reshape(len(subjects), -1)

    train = pd.read_parquet(folder / "train.parquet")[:5000]
    with warnings.catch_warnings(action="ignore"):  # how well it is trained does not change its speed
        fitted = peers.network(max_iter=2).fit(
            features(vectors, *(terms.get_indexer(train[side]) for side in ("subject", "object"))),
            train["relation"].factorize()[0],
        )
    names = train["relation"].unique()

    def job() -> None:
        with peers.spark_session() as spark:
            shared = spark.sparkContext.broadcast((terms, vectors, fitted))

            @pandas_udf(", ".join(["predicted string", *(f"p_{name} float" for name in names)]))
            def classify(subjects: pd.Series, objects: pd.Series) -> pd.DataFrame:
                index, table, network = shared.value
                chances = network.predict_proba(
                    features(table, index.get_indexer(subjects), index.get_indexer(objects))
                )
                columns = {f"p_{name}": column for name, column in zip(names, chances.T, strict=True)}
                return pd.DataFrame({"predicted": names[chances.argmax(axis=1)], **columns})

            spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 4096)
            answered = spark.read.parquet(str(pairs)).withColumn("answer", classify("subject", "object"))
            answered.select("subject", "object", "answer.*").write.parquet(str(output))

    return measure.timed(job)[0], len(terms)


def _transform(model: Path, pairs: Path, output: Path, cache: Path) -> tuple[float, None]:
    def job() -> None:
        with peers.spark_session() as spark:
            loaded = spherere.Model.load(model, settings={"job.cache": str(cache)})
            loaded.transform(spark.read.parquet(str(pairs))).write.parquet(str(output))

    return measure.timed(job)


def predict_rows(bench: Bench) -> Iterator[Row]:
    folder, model, cache = bench.collection(), bench.large_model(), bench.fresh("cache")
    (encoder,) = spherere.Model.load(model).config.terms.vectors
    per_term = measure.function(their_encoding, encoder, some_terms(_TIMED_TERMS)).seconds / _TIMED_TERMS
    for pairs in (folder / "tenth", folder / "all"):
        work = f"predict, {len(list(pairs.iterdir())) * FILE_PAIRS:,} pairs"
        options = [f"--model={model}", f"--pairs={pairs}", f"--set=job.cache={cache}"]
        peer = measure.function(_pandas_udf, folder, model, pairs, bench.fresh("predict"))
        first = measure.command("predict", *options, f"--output={bench.fresh('predict')}")
        ways = {"the command": measure.command("predict", *options, f"--output={bench.fresh('predict')}")}
        if pairs.name == "tenth":
            new = json.loads((bench.folder / "timed/predict/metrics.json").read_text())["coverage"]["terms"]
            whole = replace(peer, seconds=peer.seconds + new * per_term / local_cores())
            yield Row(f"{work}, nothing cached", first, "encode and the UDF", whole, f"{new:,} new terms")
            ways["spark-submit"] = measure.submitted(
                "predict", *options, f"--output={bench.fresh('predict')}"
            )
            ways["Model.transform"] = measure.function(
                _transform, model, pairs, bench.fresh("predict"), cache
            )
        for way, ours in ways.items():
            yield Row(f"{work}, {way}", ours, "pandas UDF", peer, f"{peer.result:,} terms, cached")


def default_rows(bench: Bench) -> Iterator[Row]:
    """Any two of BLESS's terms, since `default` would take hours to embed all of WordNet's."""
    folder, (train, *_) = bench.fresh("default"), bench.set_files("BLESS")
    measure.command("run", f"--train={train}", f"--output={folder}/run")
    table = read_table([str(train)], Input(), labelled=True).select(["subject", "object", "relation"])
    pq.write_table(table, folder / "train.parquet")
    terms, rng = encode_terms(table["subject"], table["object"])[0], np.random.default_rng(0)
    model, pairs, files = folder / "run/model", folder / "pairs", max(100 // bench.shrink, 1)
    pairs.mkdir()
    for number in range(files):
        sides = [terms.take(rng.integers(len(terms), size=FILE_PAIRS)) for _ in range(2)]
        pq.write_table(pa.table(sides, ["subject", "object"]), pairs / f"{number:04}.parquet")
    yield Row(
        f"predict, default, {files * FILE_PAIRS:,} pairs",
        measure.command(
            "predict", f"--model={model}", f"--pairs={pairs}", f"--output={bench.fresh('predict')}"
        ),
        "pandas UDF",
        measure.function(_pandas_udf, folder, model, pairs, bench.fresh("predict")),
        f"{len(terms):,} terms, all labelled",
    )

"""The ways in which a large collection is spread give the answers that a small one gets."""

import os
import resource

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import spherere
from spherere import pipeline
from spherere.inference.files import open_model
from spherere.settings import load_config
from spherere.stages import runner
from spherere.storage.location import Location
from spherere.storage.pairs import pieces
from spherere.storage.predictions import read_parquet
from spherere.storage.shards import Shards
from spherere.terms import collection, new_terms
from tests.world import write_rows


@pytest.fixture
def predict(trained, monkeypatch):
    """With every bound so low that the made-up language counts as large."""
    for module, name, value in (
        (collection, "SMALL_TABLE", 100),
        (collection, "TERMS_PER_JOIN", 100),
        (new_terms, "TERMS_PER_SHARD", 4),
        (pieces, "PIECE_BYTES", 100),
        (runner, "_FAN_IN", 3),
    ):
        monkeypatch.setattr(module, name, value)

    def run(pairs, output, **settings):
        model = open_model(Location.of(trained))
        config = load_config(settings={"job.block_pairs": 100, **settings}, base=model.config)
        result = pipeline.predict(model, pairs, output, config)
        folder = Location.of(output) / "predictions"
        return result, pa.concat_tables(read_parquet(folder / name) for name in folder.names())

    return run


@pytest.mark.parametrize("store", ["disk", "remote"])
def test_a_large_table_of_terms_gives_the_same_answers(predict, trained, world, tmp_path, store):
    rows = world.test_rows + world.new_rows
    pairs = write_rows(tmp_path / "pairs.tsv", rows)
    # fsspec's `local://` reaches the same disk as any other store is reached.
    result, table = predict(pairs, f"local://{tmp_path}/out" if store == "remote" else tmp_path / "out")
    assert table["relation"].to_pylist() == spherere.Model.load(trained).predict(rows)
    assert table["line"].to_pylist() == list(range(1, len(rows) + 1))
    stages = {name: cost["blocks"] for name, cost in result["stages"].items()}
    assert stages.get("index_requests") == (3 if store == "remote" else None)
    assert min(stages["describe_new_terms"], stages["predict_pairs"]) > 3
    assert {"cut_files", "count_lines", "merge_samples"} <= stages.keys()


def test_one_parquet_file_is_read_by_several_tasks(predict, world, tmp_path):
    table = pa.table(list(zip(*world.test_rows[:100], strict=True)), ["subject", "object", "relation"])
    pq.write_table(pa.concat_tables([table] * 5001), tmp_path / "pairs.parquet", row_group_size=250_000)
    result, answered = predict(tmp_path / "pairs.parquet", tmp_path / "out", **{"job.block_pairs": 100_000})
    assert result["stages"]["read_pairs"]["blocks"] == 2
    assert answered["line"].to_pylist() == list(range(1, 500_101))
    assert answered["subject"].to_pylist() == table["subject"].to_pylist() * 5001


def test_changed_labels_are_counted_wherever_the_rows_have_moved(predict, world, tmp_path):
    _, before = predict(write_rows(tmp_path / "pairs.tsv", world.test_rows), tmp_path / "out")
    pairs = write_rows(tmp_path / "pairs.tsv", world.test_rows[::-1] + world.new_rows)
    result, after = predict(
        pairs, tmp_path / "out", **{"decision.unrelated_share": 0.999, "job.block_pairs": 25}
    )
    labels = zip(before["relation"].to_pylist()[::-1], after["relation"].to_pylist(), strict=False)
    assert result["stages"]["count_changes"]["blocks"] > 1
    assert result["changed_labels"] == sum(old != new for old, new in labels) > 0


def test_a_table_may_have_more_files_than_a_process_may_open(tmp_path):
    files = tuple(Location.of(tmp_path / str(number)) for number in range(200))
    for number, file in enumerate(files):
        file.write_arrays({"keys": np.array([number])})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/dev/fd"))) + 20, limits[1]))
    try:
        assert Shards(files, (1,) * 200).take(np.arange(200))["keys"].tolist() == list(range(200))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_few_hundred_new_terms_are_spread_evenly_over_several_tasks(trained, world, tmp_path):
    known = world.test_rows[0][1]
    pairs = write_rows(tmp_path / "pairs.tsv", [(f"new{number}", known) for number in range(600)])
    model = open_model(Location.of(trained))
    config = load_config(settings={"terms.min_coverage": 0}, base=model.config)
    result = pipeline.predict(model, pairs, tmp_path / "out", config)
    assert (result["stages"]["describe_new_terms"]["blocks"], result["pairs"]) == (4, 600)

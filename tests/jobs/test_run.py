import random
import shutil
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.blocks import own_block_share
from spherere import Model
from spherere.benchmark.tables import DEPARTURES
from spherere.components.encoder.predictor import load_encoder
from spherere.evaluation.retrieval import average_precision
from spherere.inference.answers import Answerer
from spherere.inference.files import open_model
from spherere.method.encoder import PairEncoder
from spherere.storage.location import Location
from spherere.storage.predictions import column_vectors
from tests.tiny_encoder import save_tiny_encoder
from tests.world import answers, metrics, predictions, read_rows, write_rows


def test_every_row_comes_back_as_it_was_spelled_and_in_order(trained, world):
    table, written = predictions(trained).to_pylist(), read_rows(world.folder / "trained.tsv")
    assert [row[:2] for row in written] == [row[:2] for row in world.test_rows]
    assert [(row["subject"], row["object"], row["relation"]) for row in table] == written
    assert [(row["file"], row["line"]) for row in table] == [
        (str(world.test), at + 1) for at in range(len(written))
    ]
    for row in table:
        assert row["confidence"] == row[f"p_{row['relation']}"]
        assert sum(row[f"p_{name}"] for name in ("coord", "false", "hyper", "mero")) == pytest.approx(
            1, abs=1e-4
        )


def test_the_relations_are_learnt_and_scored_as_the_score_command_does(trained, world, command):
    scores = metrics(trained)["scores"]
    assert scores["f1"] > 0.93
    assert scores["calibration_error"] < 0.05
    for predicted in (trained, world.folder / "trained.tsv"):
        assert f'"f1": {scores["f1"]},' in command("score", world.test, predicted, "--json")


def test_vectors_are_of_unit_length_and_group_by_relation(trained, world):
    vectors = column_vectors(pq.read_table(trained / "vectors")["vector"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.ones(len(world.test_rows)), atol=1e-5)
    assert metrics(trained)["retrieval"]["ap@10"] > 0.88
    # Fold-in would group pairs even from random anchors, so the skip-gram's own work is checked too.
    anchors = open_model(Location.of(trained)).parts["anchors"].read_arrays()
    assert average_precision(anchors["vectors"], anchors["relations"])["ap@10"] > 0.9


def test_the_model_holds_only_safetensors_and_json(trained):
    assert {file.suffix for file in (trained / "model").iterdir()} == {".safetensors", ".json"}


@pytest.mark.parametrize("labels", ["shuffled", "removed"])
def test_labels_in_the_pairs_change_no_prediction(trained, world, tmp_path, labels):
    others = random.Random(0).sample([row[2:] for row in world.test_rows], len(world.test_rows))
    rows = [
        (*row[:2], *other * (labels == "shuffled"))
        for row, other in zip(world.test_rows, others, strict=True)
    ]
    world.run(tmp_path / "out", write_rows(tmp_path / "pairs.tsv", rows))
    assert answers(tmp_path / "out") == answers(trained)


def test_the_order_of_the_training_rows_changes_nothing_and_the_seed_does(trained, world, tmp_path):
    train = write_rows(tmp_path / "train.tsv", world.train_rows[::-1])
    world.run(tmp_path / "out", train=train)
    assert answers(tmp_path / "out") == answers(trained)
    world.run(tmp_path / "out", train=train, seed=1)
    assert answers(tmp_path / "out") != answers(trained)


def test_the_paper_presets_vectors_learn_where_the_literal_readings_do_not(spark, world, tmp_path):
    settings = {"prior__hidden": 0, "classifier__min_steps": 300}
    ours = world.run(tmp_path, preset="paper", walks__count=1000, **settings)
    undone = {key: value for own in DEPARTURES.values() for key, value in own.items()}
    literal = world.run(tmp_path, preset="paper", **settings, **undone | {"walks.count": 100})
    assert min(ours["scores"]["f1"], literal["scores"]["f1"]) > 0.6
    assert ours["retrieval"]["ap@10"] > literal["retrieval"]["ap@10"] + 0.15


def test_walks_in_eight_blocks_share_one_frame(spark, world, tmp_path):
    rows = sorted(
        {row[:2]: row for row in world.train_rows + world.test_rows}.values(), key=lambda row: row[2]
    )
    pairs = write_rows(tmp_path / "sorted.tsv", rows)
    one, eight = (
        world.run(tmp_path / "out", pairs, placement__way="walks", workers=2, job__block_pairs=size)
        for size in (10_000, len(rows) // 8 + 1)
    )
    assert eight["stages"]["walk_blocks"]["blocks"] == 8
    assert eight["scores"]["f1"] == pytest.approx(one["scores"]["f1"], abs=0.01)
    assert eight["retrieval"]["ap@10"] == pytest.approx(one["retrieval"]["ap@10"], abs=0.02)
    assert own_block_share(tmp_path / "out") <= 0.25


def test_an_encoder_that_has_learnt_nothing_is_left_out(spark, world, tmp_path):
    encoder = {"encoder__model": str(save_tiny_encoder(tmp_path / "encoder")), "encoder__max_steps": 1}
    output, settings = tmp_path / "out", encoder | {"held_out": 0.3, "encoder__sure_above": 0.99}
    result = world.run(output, **settings)
    assert not result["fit"]["encoder"]["used"]
    assert result["fit"]["held_out"]["log_loss"] == result["fit"]["without_encoder"]["log_loss"]
    assert result["answered_by"]["encoder"] == 0
    assert not list(output.glob("model/encoder-*"))
    loaded = Model.load(output, settings={"encoder.model": encoder["encoder__model"]})
    assert loaded.predict(world.test_rows) == predictions(output)["relation"].to_pylist()

    kept = world.run(output, **settings, encoder__least_gain=None)
    assert kept["answered_by"]["encoder"] > 0
    assert kept["stages"]["train_encoder"]["reused"]


def test_an_encoder_is_tuned_under_horovod_fused_and_saved(spark, world, tmp_path, command):
    # Without features or training the prior knows nothing, so whatever is learnt is the encoder's.
    blind = {f"features__{name}": False for name in ("interactions", "spelling", "evidence", "votes")}
    encoder = {
        "encoder__model": str(save_tiny_encoder(tmp_path / "encoder")),
        "encoder__rate": 0.005,
        "encoder__epochs": 2,
    }
    result = world.run(
        tmp_path / "out",
        preset="accurate",
        workers=2,
        prior__rate=1e-9,
        terms__dimension=2,
        **blind,
        **encoder,
    )
    assert result["fit"]["held_out"]["f1"] > result["fit"]["without_encoder"]["f1"] + 0.1
    assert len({rank["checksum"] for rank in result["fit"]["ranks"]["encoder"]}) == 1
    assert result["answered_by"]["encoder"] > result["pairs"] / 2
    (tmp_path / "encoder").rename(tmp_path / "gone")
    command(
        "predict", "--model", tmp_path / "out/model", "--pairs", world.test, "--output", tmp_path / "again"
    )
    assert predictions(tmp_path / "again")["relation"] == predictions(tmp_path / "out")["relation"]

    def read_by_encoder(settings):
        model = Model.load(tmp_path / "out", settings={"decision.unrelated_share": 0.8} | settings)
        return np.mean(next(model.answers(world.test_rows[:300])).answered_by == Answerer.ENCODER)

    assert read_by_encoder({"encoder.sure_above": 1}) == 1
    assert 2 * read_by_encoder({}) < read_by_encoder({"decision.dismiss_below": 0})

    def readings_and_labels(settings):
        model = Model.load(tmp_path / "out", settings=settings)
        load_encoder.cache_clear()  # it remembers its readings
        with patch.object(PairEncoder, "_read", autospec=True, side_effect=PairEncoder._read) as read:
            labels = np.array(model.predict(world.test_rows[:300]))
        return sum(len(call.args[1]) for call in read.call_args_list), labels

    (few, labels), (many, thorough) = readings_and_labels({}), readings_and_labels({"encoder.lead": None})
    assert few < 0.8 * many
    assert np.mean(labels == thorough) > 0.95

    # A file is cut into the same blocks whatever lies beside it.
    header = [("subject", "object", "note")]
    write_rows(
        tmp_path / "both/large.tsv", header + [(*row[:2], "x" * 50_000) for row in world.test_rows[:30]]
    )
    shutil.copy(world.test, tmp_path / "both")
    command(
        "predict", "--model", tmp_path / "out", "--pairs", tmp_path / "both", "--output", tmp_path / "two"
    )
    alone, beside = (len(list((tmp_path / name / "predictions").iterdir())) for name in ("again", "two"))
    assert beside == alone + 1 > 2


def test_a_handful_of_pairs_is_enough_to_finish(spark, world, tmp_path):
    train = write_rows(
        tmp_path / "train.tsv",
        [("m0x1", "kind1", "hyper"), ("m0x1", "p0x1", "mero"), ("m0x2", "kind2", "hyper")],
    )
    result = world.run(tmp_path / "out", write_rows(tmp_path / "pairs.tsv", [("m1x3", "kind3")]), train)
    assert result["pairs"] == 1
    assert 0 < predictions(tmp_path / "out")["confidence"][0].as_py() <= 1

import json
import os
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from spherere.storage.predictions import column_vectors
from tests.world import answers, metrics, predictions, read_rows, write_rows


@pytest.fixture
def predict(trained, command, tmp_path):
    def run(pairs, *options, output="out", model=trained / "model", code=0):
        printed = command(
            "predict", "--model", model, "--pairs", pairs, "--output", tmp_path / output, *options, code=code
        )
        return printed if code else metrics(tmp_path / output)

    return run


def test_predict_gives_the_answers_that_run_gave_whatever_the_blocks(predict, trained, world, tmp_path):
    predict(world.test, "--write-vectors")
    assert predictions(tmp_path / "out") == predictions(trained)
    assert (tmp_path / "out/vectors").exists()
    predict(world.test, "--set=job.block_pairs=50", output="blocks")
    assert predictions(tmp_path / "blocks")["relation"] == predictions(trained)["relation"]


def test_unseen_terms_are_classified_without_retraining(predict, world, tmp_path):
    result = predict(write_rows(tmp_path / "new.tsv", world.new_rows))
    assert result["unseen_term_share"] >= 0.5
    assert result["scores"]["f1"] > 0.85


def test_the_screen_dismisses_unrelated_pairs_and_leaves_the_rest_as_they_were(
    predict, trained, world, tmp_path
):
    result = predict(world.test, "--set=decision.screen_tolerance=0.1", "--write-vectors")
    rows = zip(*(predictions(folder).to_pylist() for folder in (tmp_path / "out", trained)), strict=True)
    moved = [
        row for row, before in rows if row["confidence"] != pytest.approx(before["confidence"], abs=1e-6)
    ]
    assert (
        metrics(trained)["answered_by"]["screen"] == 0
    )  # too few labelled pairs to vouch for the default tolerance
    assert result["answered_by"]["screen"] >= len(moved) > result["predicted"]["false"] / 2
    assert {row["relation"] for row in moved} == {"false"}
    assert result["scores"]["f1"] > metrics(trained)["scores"]["f1"] - 0.01
    vectors = column_vectors(pq.read_table(tmp_path / "out/vectors")["vector"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_a_term_without_a_vector_never_gets_a_confident_label(predict, tmp_path):
    pairs = write_rows(tmp_path / "pairs.tsv", [("m0x1", "kind1"), ("unicorn", "kind1")])
    result = predict(pairs, "--min-confidence=0.2")
    known, strange = predictions(tmp_path / "out").to_pylist()
    assert (result["coverage"]["examples"], result["missing_vector"]) == (["unicorn"], 1)
    assert (known["missing_vector"], known["undecided"]) == (False, False)
    assert (strange["missing_vector"], strange["undecided"]) == (True, True)
    assert strange["confidence"] < 0.3


def test_a_growing_folder_is_scored_only_where_it_changed(predict, world, tmp_path):
    folder = tmp_path / "incoming"
    for number, name in enumerate("abc"):
        write_rows(folder / f"{name}.tsv", world.test_rows[number::4])
    predict(folder)
    (folder / "a.tsv").unlink()
    write_rows(folder / "b.tsv", world.new_rows)
    write_rows(folder / "d.tsv", world.test_rows[3::4])
    (tmp_path / "out/predictions/_notes.txt").write_text("mine")
    grown, whole = predict(folder, "--tsv", tmp_path / "all.tsv"), predict(folder, output="whole")
    assert grown["files"] == {"scored": 2, "kept": 1, "removed": 1}
    assert answers(tmp_path / "out") == answers(tmp_path / "whole")
    assert (grown["predicted"], grown["scores"]["f1"]) == (whole["predicted"], whole["scores"]["f1"])
    assert [row[:2] for row in read_rows(tmp_path / "all.tsv")] == [
        row[:2] for name in "bcd" for row in read_rows(folder / f"{name}.tsv")
    ]
    assert (tmp_path / "out/predictions/_notes.txt").read_text() == "mine"
    assert predict(folder)["files"] == {"scored": 0, "kept": 3, "removed": 0}

    before = predictions(tmp_path / "out")["relation"].to_pylist()
    moved = predict(folder, "--set=decision.unrelated_share=0.999", "--min-confidence=0.9")
    after = predictions(tmp_path / "out").to_pylist()
    assert moved["files"]["scored"] == 3
    assert (
        moved["changed_labels"]
        == sum(old != new["relation"] for old, new in zip(before, after, strict=True))
        > 0
    )
    assert moved["predicted"]["false"] > grown["predicted"]["false"]
    assert moved["undecided"] == sum(row["confidence"] < 0.9 for row in after) > 0


def test_settings_that_training_fixed_are_refused(predict, world):
    assert "features.votes: fixed when" in predict(world.test, "--set=features.votes=no", code=2)


def test_other_vectors_than_the_models_are_refused(predict, world, tmp_path):
    (tmp_path / "other.vec").write_text("dog 1 2\ncat 3 4\n")
    options = "--vectors", tmp_path / "other.vec", f"--set=job.cache={tmp_path}/cache"
    assert "not the term vectors that the model" in predict(
        write_rows(tmp_path / "new.tsv", world.new_rows), *options, code=2
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: (model / "model.json").unlink(), "is not a model folder"),
        (lambda model: (model / "model.json").write_text("{"), "model.json cannot be read"),
        (lambda model: (model / "model.json").write_text(json.dumps({"format": 99})), "has format 99"),
        (lambda model: next(model.glob("prior-*")).unlink(), "is missing"),
        (lambda model: next(model.glob("anchors-*")).write_bytes(b"0" * 99), "is not as it was saved"),
    ],
)
def test_a_damaged_or_newer_model_gets_a_clear_error(predict, trained, world, tmp_path, damage, message):
    damage(model := shutil.copytree(trained / "model", tmp_path / "model"))
    assert message in predict(world.test, model=model, code=2)


def test_a_rewritten_input_and_a_damaged_part_are_scored_again(predict, tmp_path):
    pairs = write_rows(tmp_path / "pairs.tsv", [("m0x1", "kind1")])
    status = pairs.stat()
    predict(pairs)
    write_rows(pairs, [("m0x2", "kind2")])
    os.utime(pairs, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert predict(pairs)["files"]["scored"] == 1
    os.truncate(next((tmp_path / "out/predictions").iterdir()), 10)
    assert predict(pairs)["files"]["scored"] == 1
    assert predictions(tmp_path / "out")["subject"].to_pylist() == ["m0x2"]

"""Whole jobs with a corpus."""

import gzip
import json
import shutil

import numpy as np
import pytest

import spherere
from spherere import InputError, Model
from spherere.corpus import scan
from spherere.features.pairs import PairFeatures
from tests.corpus.planted import make_text_world
from tests.world import answers, metrics, predictions


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    return make_text_world(tmp_path_factory.mktemp("told"))


@pytest.fixture(scope="module")
def read(spark, told):
    told.run(told.folder / "read", corpus__files=str(told.folder / "text"))
    return told.folder / "read"


def accuracies(told, output):
    """Of the pairs that the text holds, and of the others."""
    right = np.equal(predictions(output)["relation"].to_pylist(), [row[2] for row in told.test_rows])
    return right[: -len(told.new_rows)].mean(), right[-len(told.new_rows) :].mean()


def test_the_text_tells_of_its_pairs_and_does_no_harm_to_others(told, read, tmp_path):
    told.run(tmp_path, mixture__learn=False)
    (held, others), (held_before, others_before) = accuracies(told, read), accuracies(told, tmp_path)
    assert held > 0.97 > 0.85 > held_before
    assert others > others_before - 0.03 > 0.5  # the classifier is fitted anew
    with_text, without = (
        Model.load(read, settings={"corpus.files": told.folder / "text"}),
        Model.load(tmp_path),
    )
    priors = [
        each.predictor.prior.of_block(next(each.blocks(told.new_rows))) for each in (with_text, without)
    ]
    np.testing.assert_allclose(*priors, atol=1e-4)
    assert metrics(read)["fit"]["corpus"]["pairs_met"] == 1
    assert [metrics(read)["stages"][name]["blocks"] for name in ("read_text", "scan_piece")] == [1, 3]


def test_the_text_tells_in_a_collection_that_is_unlike_training_too(told, read):
    rows = told.test_rows[:30]  # too few to pass for the training pairs' kind
    model = Model.load(read, settings={"corpus.files": told.folder / "text", "decision.least_sample": 50})
    assert model.estimate(rows)
    assert np.mean(np.equal(model.predict(rows), [row[2] for row in rows])) > 0.9


def test_predictions_quote_their_sentences(told, read):
    first, *_, last = predictions(read).to_pylist()
    assert (first["meetings"], len(first["sentences"])) == (2, 2)
    assert all(first["subject"] in each and first["object"] in each for each in first["sentences"])
    assert (last["meetings"], last["sentences"]) == (0, [])


def test_python_gives_the_jobs_answers_and_the_screen_sees_the_text(told, read):
    model = Model.load(read, settings={"corpus.files": told.folder / "text"})
    names = ["relation", "meetings", "sentences"]
    assert model.classify(told.test_rows).select(names).to_pylist() == answers(read).select(names).to_pylist()
    pairs = next(model.blocks([told.test_rows[0], told.new_rows[0]])).pairs(slice(None))
    features = PairFeatures(model.predictor.lexicon.knowledge, pairs, ["corpus"])
    assert features.for_screen(np.arange(2), np.ones((2, 2), bool), 0).any(axis=1).tolist() == [True, False]


def test_the_labelled_pairs_are_not_read_as_text(told, tmp_path):
    with pytest.raises(InputError, match=r"test\.tsv: holds pairs"):
        told.run(tmp_path, corpus__files=[told.folder / "text", told.test])


def test_a_model_that_needs_its_corpus_says_so(told, read, trained, command, tmp_path):
    places = "--pairs", told.test, "--output", tmp_path
    assert f"trained with {told.folder / 'text'}" in command("predict", "--model", read, *places, code=2)
    with pytest.raises(InputError, match="reads a corpus"):
        Model.load(read)
    corpus = "--corpus", told.folder / "text"
    assert "trained without one" in command("predict", "--model", trained, *places, *corpus, code=2)
    assert "starter model reads none" in command("predict", *places, *corpus, code=2)


def test_only_new_files_are_read_and_scanned_and_how_they_are_cut_changes_nothing(
    told, read, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(scan, "_BYTES_PER_SHARD", 10_000)  # so that there are several
    text = shutil.copytree(told.folder / "text", tmp_path / "text")
    lines = (text / "2.txt").read_text().splitlines()
    (text / "2.txt").unlink()

    def predict():
        command(
            "predict", "--model", read, "--pairs", told.test, "--corpus", text, "--output", tmp_path / "out"
        )
        return metrics(tmp_path / "out")

    predict()
    assert answers(tmp_path / "out") != answers(read)
    assert predict()["files"]["scored"] == 0
    records = "".join(json.dumps({"text": line}) + "\n" for line in lines)
    (text / "0-later.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    stages = predict()["stages"]
    assert [
        (stages[name]["blocks"], stages[name]["kept_blocks"]) for name in ("read_text", "scan_piece")
    ] == [(2, 1)] * 2
    assert stages["sum_counts"]["blocks"] > 1
    assert answers(tmp_path / "out") == answers(read)
    (text / "0-later.jsonl.gz").unlink()
    assert predict()["stages"]["scan_piece"]["reused"]
    assert answers(tmp_path / "out") != answers(read)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "text: holds no files"),
        (b"\n\n", "a.txt: holds no text"),
        (b"Nothing of these terms.", "no sentence of the corpus holds both terms"),
        (b"Fine.\n" * 400_000 + b"caf\xe9", "a.txt, line 400001: is not utf-8"),
    ],
    ids=["no files", "blank", "other terms", "late bad byte"],
)
def test_a_corpus_that_cannot_serve_is_refused(spark, told, tmp_path, content, message):
    (tmp_path / "text").mkdir()
    if content:
        (tmp_path / "text/a.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        spherere.train(told.train, tmp_path / "out", settings=told.settings(corpus__files=tmp_path / "text"))

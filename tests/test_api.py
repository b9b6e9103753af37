import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

import spherere
from spherere.inference.loaded import LoadedModel
from spherere.inference.remembered import Remembered
from spherere.storage.predictions import column_vectors
from spherere.terms.lexicon import Lexicon
from tests.jobs.processes import user_environment
from tests.world import ROOT, metrics, predictions, read_rows

COLUMNS = ["subject", "object", "relation"]


@pytest.fixture(scope="module")
def model(trained):
    return spherere.Model.load(trained)


@pytest.fixture
def session(spark):
    return SparkSession(spark)


@pytest.mark.parametrize(
    "code",
    [
        "import spherere",
        "from spherere.cli import options; options.build_parser().format_help()",
        "import spherere.cli.score",
    ],
)
def test_light_entry_points_load_neither_torch_nor_spark(code):
    check = f"{code}; import sys; sys.exit(bool({{'torch', 'pyspark', 'numba'}} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_jobs_checks_load_no_torch_which_comes_while_java_starts():
    checks = ["cli.jobs", "cli.mining", "inference.text", "corpus.pieces", "vocabulary.discovery.inputs"]
    imports = "; ".join(f"import spherere.{name}" for name in checks)
    code = f"{imports}; import sys; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_lists_pandas_and_arrow_get_the_jobs_answers(model, trained, world):
    job, frame = predictions(trained), pd.DataFrame(world.test_rows, columns=COLUMNS)
    for pairs in (world.test_rows, frame[["object", "subject"]], pa.Table.from_pandas(frame)):
        assert model.predict(pairs) == job["relation"].to_pylist()
    np.testing.assert_allclose(
        model.predict_proba(frame), np.transpose([job[f"p_{name}"] for name in model.relations]), atol=1e-5
    )
    np.testing.assert_allclose(
        model.embed(frame), column_vectors(pq.read_table(trained / "vectors")["vector"]), atol=1e-5
    )
    assert model.predict(world.test_rows[:1]) == model.predict(frame)[:1]
    assert (model.predict([]), model.predict_proba([]).shape, len(model.classify([]))) == ([], (0, 4), 0)


@pytest.mark.parametrize(
    ("pairs", "message"), [(("dog", "animal"), "Pass a list"), ([("dog", None)], "line 1: the row is short")]
)
def test_wrong_pairs_are_named(model, pairs, message):
    with pytest.raises(spherere.InputError, match=message):
        model.predict(pairs)


def test_transform_keeps_a_frames_columns_and_gives_the_same_labels(model, session, world, tmp_path):
    rows = [*world.test_rows, *world.new_rows]
    frame = session.createDataFrame(
        [(at, *row) for at, row in enumerate([*rows, (None, "kind0", "x")])], ["id", "x", "y", "relation"]
    )
    *result, broken = (
        model.transform(frame, subject="x", object="y", scratch=str(tmp_path)).orderBy("id").collect()
    )
    assert [tuple(row[1:4]) for row in result] == rows
    assert [row.predicted_relation for row in result] == model.predict(rows)
    assert (broken.y, broken.predicted_relation) == ("kind0", None)


def test_training_from_frames_equals_training_from_files(model, session, world, tmp_path):
    labelled, pairs = (session.createDataFrame(world.train_rows, COLUMNS), pd.DataFrame(world.test_rows))
    again = spherere.train(labelled, tmp_path, pairs=pairs, settings=world.settings())
    np.testing.assert_array_equal(again.predict_proba(world.new_rows), model.predict_proba(world.new_rows))
    assert not (tmp_path / "_work/inputs").exists()
    spherere.train(labelled, tmp_path, pairs=pairs, settings=world.settings())
    assert metrics(tmp_path)["stages"]["train_classifier"]["reused"]


def test_similar_pairs_share_the_relation_and_then_the_topic(model, command, trained):
    near = model.similar("m14x3", "p0x3", count=5)
    assert {(pair.relation, pair.subject[-2:]) for pair in near} == {("mero", "x3")}
    assert [pair.similarity for pair in near] == sorted((pair.similarity for pair in near), reverse=True)
    printed = command("similar", "m14x3", "p0x3", "--model", trained, "--no-shared-terms")
    assert "p1x3" in printed
    assert "p0x3" not in printed


def test_a_model_of_format_1_still_gives_its_answers():
    folder = ROOT / "tests/fixtures/format-1"
    model = spherere.Model.load(folder / "model", settings={"terms.vectors": str(folder / "words.vec")})
    rows = read_rows(folder / "answers.tsv")
    answers = model.classify([row[:2] for row in rows])
    assert answers["relation"].to_pylist() == [row[2] for row in rows]
    np.testing.assert_allclose(answers["confidence"], [float(row[3]) for row in rows], atol=1e-3)


def test_a_frames_ids_are_no_terms_and_its_bad_row_is_named(session, world, tmp_path):
    rows = [(at, *row) for at, row in enumerate([*world.train_rows, ("m0x1", None, "hyper")])]
    with pytest.raises(spherere.InputError, match="it has no object"):
        spherere.train(session.createDataFrame(rows, ["id", "narrow", "broad", "label"]), tmp_path)


def test_a_column_name_may_hold_a_dot(model, session, world):
    frame = session.createDataFrame([(1, "m0x1", "kind1")], ["row.id", "a.term", "b`term"])
    result = model.transform(frame, subject="a.term", object="b`term").first().asDict()
    assert (result["row.id"], result["b`term"], result["relation"]) == (1, "kind1", "hyper")


def test_a_frame_is_answered_by_the_model_that_was_loaded(session, trained, world, tmp_path):
    model = spherere.Model.load(
        shutil.copytree(trained / "model", tmp_path / "model"), settings={"unrelated": "no"}
    )
    shutil.rmtree(tmp_path / "model")
    answered = model.transform(session.createDataFrame([("m0x1", "kind1")], COLUMNS[:2]))
    assert answered.first().relation == "hyper"


CONNECT = """
import json, sys
from pyspark.sql import SparkSession
import spherere

train, test, output, settings = sys.argv[1:]
builder = SparkSession.builder.config("spark.connect.grpc.binding.address", "127.0.0.1")
session = builder.remote("local[2]").getOrCreate()
columns = ["subject", "object", "relation"]
labelled, pairs = (
    session.createDataFrame([line.rstrip().split("\\t") for line in open(file)], columns)
    for file in (train, test)
)
model = spherere.train(labelled, output, pairs=pairs, settings=json.loads(settings))
print(json.dumps([row.predicted_relation for row in model.transform(pairs).collect()]))
"""


@pytest.mark.spark
def test_training_and_transforming_under_spark_connect(world, tmp_path):
    settings = json.dumps(world.settings(workers=2))
    environment = user_environment(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    command = [sys.executable, "-c", CONNECT, world.train, world.test, tmp_path / "out", settings]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == predictions(tmp_path / "out")["relation"].to_pylist()
    assert metrics(tmp_path / "out")["scores"]["f1"] > 0.85


@pytest.fixture
def asked(monkeypatch):
    """The terms that are described from now on."""
    terms, look_up = [], Lexicon.look_up

    def noting(self, keys, texts, *rest):
        terms.extend(texts)
        return look_up(self, keys, texts, *rest)

    monkeypatch.setattr(Lexicon, "look_up", noting)
    return terms


def test_a_new_term_is_described_once_and_answered_alike_from_memory(trained, world, asked):
    pairs = [row[:2] for row in world.test_rows]
    pairs += [(f"new{number % 7}", object_) for number, (_, object_) in enumerate(pairs[:60])]
    expected = spherere.Model.load(trained).predict_proba(pairs)
    asked.clear()
    model = spherere.Model.load(trained, settings={"job.block_pairs": 20})
    for _ in range(2):
        np.testing.assert_allclose(model.predict_proba(pairs), expected, atol=1e-4)
    assert "new3" in asked
    assert len(asked) == len(set(asked))


def test_workers_that_share_a_folder_describe_a_term_once_between_them(model, world, asked, tmp_path):
    pairs = [row[:2] for row in world.new_rows] + [(f"new{number}", "kind0") for number in range(400)]
    first, second = (LoadedModel(model.files, model.config, shared=tmp_path / "terms") for _ in range(2))
    with ThreadPoolExecutor() as pool:
        _, together = pool.map(LoadedModel.classify, (first, second), (pairs[1:], pairs))
    assert {"new0", "new399"} <= set(asked)
    assert len(asked) == len(set(asked))
    alone = model.classify(pairs)
    assert together["relation"] == alone["relation"]
    np.testing.assert_allclose(together["confidence"], alone["confidence"], atol=1e-4)


def test_remembered_terms_are_forgotten_past_the_memory_allowed():
    full = Remembered(keys=np.array([9, 4], np.uint64), size=2**21)
    wanted = np.array([4, 5, 9], np.uint64)
    assert full.within(2).rows(wanted).tolist() == [1, -1, 0]
    assert full.within(1).rows(wanted).tolist() == [-1, -1, -1]

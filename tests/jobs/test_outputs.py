"""Outputs harm no input, no other result and no reader."""

import os
import shutil
import signal
import subprocess
import sys

import pyarrow as pa
import pytest

import spherere
from spherere import pipeline
from spherere.inference.files import open_model
from spherere.storage.location import Location
from spherere.storage.pairs import read_table
from spherere.storage.predictions import read_parquet, write_sheet
from spherere.storage.settings import Input
from spherere.vocabulary.review import write_review
from tests.jobs.processes import started, user_environment, wait_for, wait_until_gone
from tests.storage import stores
from tests.world import ROOT, answers, predictions, read_rows, write_rows
from tests.world import spherere as run_command

INTERRUPTED = "spherere: interrupted. The same command goes on from there."


def predict_options(trained, pairs, output):
    return ["predict", "--model", trained, "--pairs", pairs, "--output", output]


def test_the_tsv_goes_to_the_processs_own_stdout(command, trained, world, tmp_path):
    printed = command(*predict_options(trained, world.test, tmp_path), "--tsv", "-")
    assert printed == (world.folder / "trained.tsv").read_text("utf-8")


def test_stdout_may_be_a_file_that_is_added_to_or_a_pipe_that_closes(trained, tmp_path):
    export = [sys.executable, "-m", "spherere", "export", "vectors", "--results", trained, "--output"]
    (tmp_path / "link").symlink_to("/proc/self/fd/1")
    (tmp_path / "all.txt").write_text("first\n")
    with (tmp_path / "all.txt").open("a") as stream:
        subprocess.run([*export, tmp_path / "link"], stdout=stream, check=True)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "all.txt").read_text().startswith("first\n")
    assert len((tmp_path / "all.txt").read_text().splitlines()) > 500


@pytest.mark.spark
def test_a_reader_that_has_seen_enough_ends_the_job_quietly(trained, world, tmp_path):
    options = [*predict_options(trained, world.test, tmp_path), "--tsv", "-", "--quiet"]
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "spherere", *options], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert predictions(tmp_path) == predictions(trained)


@pytest.mark.parametrize("name", ["in/sheet.tsv", "link.tsv", "hard.tsv"])
def test_an_export_does_not_replace_its_input(command, tmp_path, name):
    sheet = write_rows(tmp_path / "in/sheet.tsv", [("dog", "animal", "hypernym")])
    (tmp_path / "link.tsv").symlink_to(sheet)
    (tmp_path / "hard.tsv").hardlink_to(sheet)
    options = "--pairs", tmp_path / "in", "--output", tmp_path / name
    assert "one of the input files" in command("export", "skos", *options, code=2)
    assert read_rows(sheet) == [("dog", "animal", "hypernym")]


def test_no_file_replaces_vectors_a_model_or_results(command, trained, world, tmp_path):
    options = predict_options(trained, world.test, tmp_path)
    assert "one of the input files" in command(*options, "--tsv", world.vectors, code=2)
    for target in (trained / "model/model.json", tmp_path / "metrics.json", tmp_path / "predictions/a.tsv"):
        assert "own files" in command(*options, "--tsv", target, code=2)
    assert "own files" in command("report", trained, "--output", trained / "config.yaml", code=2)
    command(*options)
    assert "is an input" in command(*predict_options(trained, tmp_path / "predictions", tmp_path), code=2)


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "private")
    Location.of(tmp_path / "link").write_bytes(b"new")
    assert ((tmp_path / "private").read_bytes(), (tmp_path / "private").stat().st_mode & 0o777) == (
        b"new",
        0o600,
    )


@pytest.mark.parametrize("first_release", [False, True])
def test_prepare_does_not_discard_edits(command, world, tmp_path, first_release):
    def prepare(code=0):
        printed = command("prepare", world.train, "--output", tmp_path, code=code)
        if first_release and not code:
            manifest = Location.of(tmp_path / "_manifest.json")
            manifest.write_json(
                {key: value for key, value in manifest.read_json().items() if key != "checksums"}
            )
        return printed

    prepare()
    prepare()
    with (tmp_path / "train.tsv").open("a") as sheet:
        sheet.write("mine\tours\thyper\n")
    os.utime(tmp_path / "train.tsv", (0, (tmp_path / "_manifest.json").stat().st_mtime + 1))
    assert "train.tsv: has been edited" in prepare(code=2)
    assert read_rows(tmp_path / "train.tsv")[-1] == ("mine", "ours", "hyper")


def test_training_again_in_place_leaves_an_opened_model_at_work(trained, world, tmp_path, monkeypatch):
    output = shutil.copytree(trained, tmp_path / "run")
    loaded, opened = spherere.Model.load(output), open_model(Location.of(output))
    start = pipeline.spark_runner

    def retrain_first(*arguments):
        monkeypatch.undo()
        world.run(output, seed=1)
        return start(*arguments)

    monkeypatch.setattr(pipeline, "spark_runner", retrain_first)
    pipeline.predict(opened, world.test, tmp_path / "out")
    assert not opened.parts["prior"].exists()
    assert predictions(tmp_path / "out") == predictions(trained)
    assert loaded.predict(world.test_rows) == predictions(trained)["relation"].to_pylist()


def test_a_sheet_holds_no_live_formula(tmp_path):
    terms = ["=1+1", "-ing", "@home", '"=2"x', "'=3", "3D printing", "'tis"]
    write_sheet(pa.table({"term": terms}), Location.of(tmp_path / "sheet.tsv"), header=True)
    assert (tmp_path / "sheet.tsv").read_text().splitlines() == [
        *("term", "'=1+1", "'-ing", "'@home", '"""=2""x"', "''=3", "3D printing", "'tis")
    ]


def test_a_workbook_holds_any_term(tmp_path):
    terms = ["a\uffffb", "bell\x07s", "_x0007_", "=1+1"]
    rows = [[term, term, "hyper", "thing", 0.5, "", "accept"] for term in terms]
    write_review(rows, ["hyper"], Location.of(tmp_path / "review.xlsx"))
    assert read_table([str(tmp_path / "review.xlsx")], Input(), labelled=True)["subject"].to_pylist() == terms


@pytest.mark.spark
@pytest.mark.parametrize("moment", ["Converting", "Training the prior"])
def test_an_interrupt_ends_the_job_with_one_message(world, tmp_path, moment):
    options = [*world.arguments(tmp_path / "out"), f"--set=job.cache={tmp_path}/cache"]
    log = tmp_path / "log"
    with started([sys.executable, "-m", "spherere", "run", *options], log, start_new_session=True) as driver:
        wait_for(lambda: moment in log.read_text(), driver, log)
        wait_for(lambda: driver.children(), driver, log)
        others = driver.children(recursive=True)
        os.killpg(driver.pid, signal.SIGINT)  # as a terminal does
        assert driver.wait(60) == 130
        wait_until_gone(others)
    said = [line for line in log.read_text().splitlines() if " INFO " not in line]
    assert said == [INTERRUPTED]


@pytest.mark.parametrize("error", ["spherere.SphereREError", "ConnectionError", "RuntimeError"])
def test_an_error_that_an_interrupt_causes_is_not_reported(error):
    script = f"""
import signal, sys, spherere, spherere.cli.score
def interrupted(options):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        raise {error}("Java has gone")
spherere.cli.score.score = interrupted
sys.exit(spherere.cli.main(["score", "gold.tsv", "predicted.tsv"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, INTERRUPTED + "\n")


@pytest.mark.spark
@pytest.mark.parametrize("store", ["azure", "hdfs"])
def test_a_whole_job_on_another_store(trained, world, tmp_path, store):
    (tmp_path / "sitecustomize.py").write_text(
        "import fsspec\nfsspec.register_implementation('hdfs', 'tests.storage.stores.Hdfs', clobber=True)"
    )
    with getattr(stores, store)(tmp_path) as url:
        root = Location.of(url)
        for file in (world.train, world.test):
            Location.of(file).copy_to(root / file.stem / file.name)
        options = f"--train={url}/train", f"--pairs={url}/test/*.tsv", f"--output={url}/out"
        path = os.pathsep.join(map(str, (tmp_path, ROOT)))
        done = run_command("run", *options, *world.options(), env=user_environment(PYTHONPATH=path))
        assert done.returncode == 0, done.stderr
        (part,) = (root / "out/predictions").names()
        assert read_parquet(root / "out/predictions" / part).drop_columns(["file", "line"]) == answers(
            trained
        )
        assert (
            spherere.Model.load(f"{url}/out").predict(world.test_rows)
            == answers(trained)["relation"].to_pylist()
        )

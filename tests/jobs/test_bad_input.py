import pytest

from spherere import pipeline
from tests.world import spherere, write_rows

GOOD = "a\tb\thyper\nc\td\trandom\n"


@pytest.mark.parametrize(
    ("train", "pairs", "message"),
    [
        (None, GOOD, "train.tsv: no such file"),
        (GOOD, None, "pairs.tsv: no such file"),
        ("", GOOD, "train.tsv: is empty"),
        (GOOD, "\n", "pairs.tsv: is empty"),
        (GOOD + "e\tf\n", GOOD, "train.tsv, line 3: the row is short"),
        (GOOD, GOOD + "e\n", "pairs.tsv, line 3: the row is short"),
        ("a\tb\trandom\nc\td\tRANDOM\n", GOOD, "train.tsv, lines 1 to 2: every pair is labelled"),
    ],
)
def test_what_a_head_shows_is_caught_before_spark_starts(
    command, tmp_path, monkeypatch, train, pairs, message
):
    monkeypatch.delattr(pipeline, "spark_runner")
    for name, content in (("train", train), ("pairs", pairs)):
        if content is not None:
            (tmp_path / f"{name}.tsv").write_text(content)
    assert message in command(
        "run",
        "--train",
        tmp_path / "train.tsv",
        "--pairs",
        tmp_path / "pairs.tsv",
        "--output",
        tmp_path / "out",
        code=2,
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.spark
def test_a_bad_row_deep_in_a_file_gets_one_line_and_no_stack_trace(world, tmp_path):
    pairs = write_rows(tmp_path / "pairs.tsv", [*[("a", "b")] * 9000, ("short",)])
    done = spherere(
        "run",
        "--train",
        world.train,
        "--pairs",
        pairs,
        "--output",
        tmp_path / "out",
        "--quiet",
        *world.options(),
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"spherere: {pairs}, line 9001: the row is short")
    assert done.stderr.count("\n") == 1


def test_the_tsv_may_not_replace_an_input(command, world, tmp_path):
    options = ("--train", world.train, "--pairs", world.test, "--output", tmp_path, "--tsv", world.test)
    assert "one of the input files" in command("run", *options, code=2)


def test_low_coverage_stops_the_run_and_names_its_likely_cause(spark, command, world, tmp_path):
    train = write_rows(
        tmp_path / "train.tsv", [(f"{x}-n", f"{y}-n", label) for x, y, label in world.train_rows]
    )
    options = "--train", train, "--pairs", train, "--output", tmp_path / "out", *world.options()
    assert "use --strip-suffix" in command("run", *options, code=2)


def test_too_few_slots_are_refused_at_once(spark, command, world, tmp_path):
    options = world.arguments(tmp_path)
    assert "3 workers must run at once" in command("run", *options, "--workers", 3, code=2)


@pytest.mark.spark
def test_dynamic_allocation_is_refused_for_several_workers(world, tmp_path, monkeypatch):
    (tmp_path / "spark-defaults.conf").write_text("spark.dynamicAllocation.enabled true\n")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    done = spherere("run", "--workers=2", *world.arguments(tmp_path / "out"))
    assert done.returncode == 2
    assert "refuses dynamic allocation" in done.stderr


def test_missing_java_is_named(world, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    done = spherere("run", *world.arguments(tmp_path / "out"))
    assert "Spark needs Java 17" in done.stderr
    assert "Traceback" not in done.stderr

import re

import pytest

from spherere.benchmark import experiments
from spherere.cli import benchmark
from tests.world import write_rows


def test_tables_stand_beside_the_papers_and_resume_without_spark(
    spark, world, command, tmp_path, monkeypatch
):
    for part, rows in (("train", world.train_rows), ("val", world.new_rows), ("test", world.test_rows)):
        write_rows(tmp_path / "data/BLESS" / f"{part}.tsv", rows)
    options = (
        "--data",
        tmp_path / "data",
        "--output",
        tmp_path / "out",
        "--sets=BLESS",
        "--seeds=1",
        *world.options(),
    )
    printed = command("benchmark", *options)

    def figure(name):
        return float(re.search(rf"^{name} +([\d.]+)$", printed, re.MULTILINE)[1])

    assert figure(r"SphereRE \(cited\)") == 0.938
    assert figure("default") > figure("Concat") > figure("Majority")
    assert figure("ap@10 default") > figure("chance")
    assert figure("default, terms first met in predict") > 0.5
    assert (
        len(
            re.findall(
                "^walks.gamma=", command("benchmark", *options, "--sweep=walks.gamma=2,8"), re.MULTILINE
            )
        )
        == 2
    )
    monkeypatch.setattr(benchmark, "spark_runner", lambda *_: pytest.fail("measured again"))
    assert command("benchmark", *options) == printed
    monkeypatch.setattr(experiments, "code_version", lambda _: "edited")
    with pytest.raises(pytest.fail.Exception, match="measured again"):
        command("benchmark", *options)

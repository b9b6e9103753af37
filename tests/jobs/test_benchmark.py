import re

import pytest
import rdflib

from spherere.benchmark import experiments
from spherere.cli import benchmark
from tests.vocabulary.thesaurus import BASE, make_thesaurus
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


def test_placing_is_scored_on_the_split_that_is_asked_for(spark, command, tmp_path):
    made, folder = make_thesaurus(tmp_path), tmp_path / "sets/food"
    links = rdflib.Graph().parse(tmp_path / "known.ttl").subject_objects(rdflib.SKOS.broader)
    known = sorted((x.removeprefix(BASE), y.removeprefix(BASE), "hypernym") for x, y in links)
    new = [(*pair, "hypernym") for pair in made.parents.items() if pair[1] not in made.parents]
    write_rows(folder / "known.tsv", known)
    write_rows(folder / "test.tsv", [(term, known[0][0], label) for term, _, label in new])
    write_rows(folder / "val.tsv", new)

    def figure(split):
        settings = [f"--set={key}={value}" for key, value in made.settings.items()]
        options = [f"--vocabularies={folder.parent}", f"--output={tmp_path}/out", "--seeds=1", *settings]
        printed = command("benchmark", *options, f"--split={split}")
        assert re.search(r"cited\) +0.602$", printed, re.MULTILINE)
        return float(re.search(r"^default +([\d.]+)$", printed, re.MULTILINE)[1])

    assert figure("validation") > 0.7
    assert figure("test") < 0.1  # whose parents are all wrong

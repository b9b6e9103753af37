"""Runs the manual's commands and code, with the real default term vectors."""

import re
import shutil
import subprocess
import sys

import pytest
import rdflib

from docs import settings_table
from tests.jobs.processes import user_environment
from tests.world import ROOT, metrics, read_rows


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples/data", tmp_path / "examples/data")

    def execute(*command):
        environment = user_environment(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return execute


@pytest.mark.spark
def test_the_readme(run, tmp_path):
    start, growing, usage, *_ = blocks("README.md", "sh")
    assert re.findall(r"^make \w+", start, re.MULTILINE) == ["make demo", "make test"]
    printed = run("make", "-f", ROOT / "Makefile", "--assume-old=install", "demo", f"BIN={sys.prefix}/bin")
    assert "Sample predictions" in printed
    assert metrics(tmp_path / "out/demo")["scores"]["f1"] > 0.8
    assert "Precision to expect" in run("sh", "-ec", growing.replace(". .venv/bin/activate", ""))
    assert "weighted" in run("sh", "-ec", usage)
    assert run(sys.executable, "-c", *blocks("README.md", "python")) == "['hypernym', 'antonym']\n"


@pytest.mark.spark
def test_the_tutorial(run, tmp_path):
    assert "Precision to expect" in run("sh", "-ec", "".join(blocks("docs/tutorial.md", "sh")))
    known, grown = (
        rdflib.Graph().parse(tmp_path / each / "vehicles.ttl") for each in ("examples/data", "out/vehicles")
    )
    assert not known - grown
    assert rdflib.Literal("Model T", "en") in set((grown - known).objects(None, rdflib.SKOS.prefLabel))
    first, second = (metrics(tmp_path / "out/vehicles" / each)["statuses"] for each in ("found", "second"))
    assert first["label"] > 5
    assert second["known"] > first["known"]
    drafted = {row[:3]: row[-1] for row in read_rows(tmp_path / "out/instruments/draft/suggestions.tsv")}
    assert drafted["piccolo", "flute", "broader"].startswith("A piccolo is a small flute")


@pytest.mark.spark
def test_the_python_page(run):
    assert "hypernym" in run(sys.executable, "-c", "\n".join(blocks("docs/python.md", "python")))


def test_the_table_of_settings_is_current():
    assert settings_table.PAGE.read_text("utf-8") == settings_table.page()


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"

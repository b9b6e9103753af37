"""What cannot run here is at least held against the command line and Spark's own settings."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pyspark
import pytest
import yaml

from spherere.cli.common import config_from
from spherere.cli.options import build_parser
from tests.world import ROOT


def test_the_scheduled_application_calls_a_job_with_valid_options():
    template = yaml.safe_load((ROOT / "deploy/kubernetes/scheduled-predict.yaml").read_text())["spec"][
        "template"
    ]
    job = ROOT / template["mainApplicationFile"].removeprefix("local:///opt/spherere/")
    assert job.exists()
    assert config_from(build_parser().parse_args([job.stem, *template["arguments"]])).job.wait_seconds == 300


def test_the_airflow_dag_passes_valid_options():
    module = ast.parse((ROOT / "deploy/airflow/spherere_predict.py").read_text())
    arguments = next(ast.literal_eval(node.value) for node in module.body if isinstance(node, ast.Assign))
    assert config_from(build_parser().parse_args(["predict", *arguments])).job.wait_seconds == 300


@pytest.fixture(scope="module")
def spark_classes():
    jars = [
        jar
        for name in ("core", "yarn", "kubernetes", "launcher")
        for jar in Path(pyspark.__path__[0], "jars").glob(f"spark-{name}_*.jar")
    ]
    archives = [zipfile.ZipFile(jar) for jar in jars]
    return b"".join(
        archive.read(name)
        for archive in archives
        for name in archive.namelist()
        if "onf" in name or "Launcher" in name
    )


@pytest.mark.parametrize("file", sorted((ROOT / "conf/spark").iterdir()), ids=lambda file: file.name)
def test_spark_knows_each_property(file, spark_classes):
    keys = [line.split()[0] for line in file.read_text().splitlines() if not line.startswith("#")]
    # Spark builds these names from parts, so they are nowhere in its classes whole.
    whole = [key for key in keys if ".resource." not in key and ".authenticate." not in key]
    assert [key for key in whole if key.encode() not in spark_classes] == []


def test_missing_prerequisites_are_named_with_how_to_get_them(tmp_path):
    lacking = os.environ | {"PYTHON": sys.executable, "JAVA_HOME": str(tmp_path), "CXX": "no-such-compiler"}
    done = subprocess.run(
        ["sh", ROOT / "deploy/check-prerequisites.sh"], env=lacking, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert [line.split()[-1] for line in done.stderr.splitlines()] == [
        "default-jre-headless",
        "build-essential",
    ]


def test_on_macos_libuv_and_pkg_config_are_prerequisites(tmp_path):
    for name, script in (("uname", "echo Darwin"), ("pkg-config", "exit 1")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    mac = os.environ | {"PYTHON": sys.executable, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", ROOT / "deploy/check-prerequisites.sh"], env=mac, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.endswith("brew install pkg-config libuv\n")

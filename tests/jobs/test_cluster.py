"""spark-submit, in local mode and against a real standalone master with a real S3 server."""

import re
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest
import s3fs
from moto.server import ThreadedMotoServer

from tests.jobs.processes import PATIENCE, descendants, started, user_environment, wait_for
from tests.world import ROOT, answers, predictions

SECRET = "never-in-a-log"


def submit(job, *arguments, spark=()):
    return ["spark-submit", *spark, ROOT / f"jobs/{job}.py", *arguments]


def finish(command, log, environment):
    with started(command, log, env=environment, cwd=log.parent) as process:
        assert process.wait(PATIENCE) == 0, log.read_text()


def test_spark_submit_runs_the_same_job(on_two_workers, world, tmp_path):
    options = ("--workers=2", *world.arguments(tmp_path / "out"))
    finish(submit("run", *options), tmp_path / "log", user_environment(SPARK_LOCAL_IP="127.0.0.1"))
    assert predictions(tmp_path / "out") == predictions(on_two_workers)
    assert not re.search(r"\d\d/\d\d/\d\d .* INFO (?!SparkContext)", (tmp_path / "log").read_text())


@pytest.fixture(scope="module")
def s3(world):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    files = s3fs.S3FileSystem(
        key="test",
        secret=SECRET,
        endpoint_url=endpoint,
        use_listings_cache=False,
        client_kwargs={"region_name": "eu-west-1"},
    )
    files.mkdir("lexicon")
    for file in (world.train, world.test, world.vectors):
        files.put_file(str(file), f"lexicon/{file.name}")
    credentials = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "eu-west-1",
    }
    yield (
        files,
        user_environment(
            **credentials,
            AWS_ENDPOINT_URL=endpoint,
            AWS_EC2_METADATA_DISABLED="true",
            SPARK_LOCAL_IP="127.0.0.1",
        ),
    )
    server.stop()


@pytest.fixture(scope="module")
def cluster(s3, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    # The workers' Python is the bare one that the virtual environment was made from.
    bare = s3[1] | {
        "PATH": f"{Path(sys.base_prefix, 'bin')}:/usr/bin:/bin",
        "SPARK_HOME": pyspark.__path__[0],
        "HF_HUB_OFFLINE": "1",
    }
    log = tmp_path_factory.mktemp("cluster") / "log"
    with started(
        [ROOT / "deploy/local-cluster.sh", port], log, env=bare | {"TMPDIR": str(log.parent)}
    ) as script:
        wait_for(lambda: log.read_text().count("Successfully registered with master") == 2, script, log)
        yield script, ("--master", f"spark://127.0.0.1:{port}", "--executor-memory=512m")


def s3_answers(files, folder):
    return pq.read_table(f"lexicon/{folder}/predictions", filesystem=files).drop_columns(["file", "line"])


def linked_environment(folder):
    """This environment's packages as links, since CUDA's libraries would take minutes to pack."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        (packages / package.name).symlink_to(package)
    return folder


def test_a_cluster_with_s3_survives_a_killed_executor(cluster, s3, on_two_workers, world, tmp_path):
    (script, master), (files, environment), log = cluster, s3, tmp_path / "log"
    places = ("--train=s3://lexicon/train.tsv", "--pairs=s3://lexicon/test.tsv", "--output=s3://lexicon/out")
    spark = *master, f"--conf=spark.pyspark.python={sys.executable}"
    command = submit(
        "run", *places, *world.options(), "--vectors=s3://lexicon/words.vec", "--workers=2", spark=spark
    )
    with started(command, log, env=environment, cwd=tmp_path) as driver:
        wait_for(lambda: "Training the prior" in log.read_text(), driver, log)
        descendants(script, "CoarseGrainedExecutorBackend")[0].kill()
        assert driver.wait(PATIENCE) == 0, log.read_text()
    assert "Lost executor" in log.read_text()
    assert s3_answers(files, "out") == answers(on_two_workers)
    assert SECRET not in log.read_text()
    assert not any(SECRET.encode() in files.cat_file(name) for name in files.find("lexicon/out"))

    archive = tmp_path / "environment.tar.gz"
    venv = linked_environment(tmp_path / "venv")
    subprocess.run([ROOT / "deploy/pack-environment.sh", archive, venv], check=True, timeout=PATIENCE)
    packed = *master, "--properties-file", ROOT / "conf/spark/standalone.conf"
    command = submit(
        "predict", "--model=s3://lexicon/out/model", places[1], "--output=s3://lexicon/packed", spark=packed
    )
    finish([*command, "--set=job.wait_seconds=200"], log, environment)
    assert s3_answers(files, "packed") == answers(on_two_workers)

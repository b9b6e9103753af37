import time

import pytest

from spherere.errors import InputError, SphereREError
from spherere.storage import claim
from spherere.storage.location import Location, redact
from spherere.storage.output import OutputFolder


@pytest.fixture
def output(tmp_path):
    return OutputFolder(Location.of(tmp_path / "out"))


def publish(output, **files):
    for name, content in files.items():
        if content:
            (output.work / name).write_bytes(content)
    with output.in_use([], "run"):
        output.publish(
            {f"predictions/{name}.parquet": output.work / name for name in files},
            {"job": "run", "inputs": {}},
        )


def test_new_results_replace_the_old_and_nothing_else(output):
    publish(output, first=b"1")
    (output.root / "predictions/notes.txt").write_bytes(b"mine")
    publish(output, second=b"2")
    assert (output.root / "predictions").names() == ["notes.txt", "second.parquet"]


def test_a_failed_publication_leaves_the_last_results(output):
    publish(output, first=b"1")
    with pytest.raises(SphereREError, match="storage failed"):
        publish(output, second=b"2", unreadable=None)
    assert (output.root / "predictions").names() == ["first.parquet"]
    assert output.manifest()["files"] == ["predictions/first.parquet"]


def test_a_users_file_and_another_jobs_results_are_not_replaced(output):
    (output.root / "metrics.json").write_bytes(b"mine")
    with (
        pytest.raises(InputError, match="was not written by spherere"),
        output.in_use(["metrics.json"], "run"),
    ):
        pass
    publish(output, first=b"1")
    with pytest.raises(InputError, match="holds the results of `run`"), output.in_use([], "predict"):
        pass


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_folder_in_use_is_refused(output, monkeypatch, elsewhere):
    monkeypatch.setattr(claim, "BEAT_SECONDS", 0.2)
    with output.in_use([], "run"):
        if elsewhere:
            monkeypatch.setattr(claim, "_machine", lambda: "another machine")
        with pytest.raises(InputError, match="is in use by another run"), output.in_use([], "run"):
            pass
    assert (output.work / "claims").names() == []


def test_a_claim_whose_heart_has_stopped_is_taken_over(output, monkeypatch):
    monkeypatch.setattr(claim, "BEAT_SECONDS", 0.01)
    (output.work / "claims/dead.json").write_json(
        {"machine": "elsewhere", "pid": 1, "started": 0, "beat": time.time()}
    )
    with output.in_use([], "run"):
        assert "dead.json" not in (output.work / "claims").names()


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/cret@bucket/a", "s3://bucket/a"),
        ("https://token@host/a.tsv?X-Amz-Signature=secret&b=1", "https://host/a.tsv"),
        ("abfs://box@store.dfs.core.windows.net/a", "abfs://box@store.dfs.core.windows.net/a"),
        ("hdfs://host:9000/data/a@b.tsv", "hdfs://host:9000/data/a@b.tsv"),
    ],
)
def test_credentials_are_never_shown(url, shown):
    assert str(Location.of(url)) == redact(url) == shown

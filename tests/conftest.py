import logging
import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from spherere.cli import main
from spherere.config import Config
from spherere.spark.session import spark_context
from tests.world import ROOT, make_world

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return make_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def spark():
    """One context for all the jobs that run in this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)  # for stages that tests define
        with spark_context(Config(workers=2), "local[2,3]") as context:
            patch.undo()
            yield context


@pytest.fixture(scope="session")
def trained(spark, world):
    """The output folder of a default run. Tests only read it."""
    output = world.folder / "trained"
    world.run(output, tsv=world.folder / "trained.tsv")
    return output


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs a command in this process, and returns what it printed."""
    log = logging.getLogger("spherere")
    for name in ("handlers", "propagate"):  # which a command sets for its own stderr
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(*arguments, code=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed.err if code else printed.out

    return run


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)

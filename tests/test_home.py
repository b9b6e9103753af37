"""No writable home, as on YARN. Root can write anywhere, so here a file stands where a folder is wanted."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.world import ROOT

CACHES = """
import json, numba, huggingface_hub.constants as hub
from spherere.storage.cache import cache_folder
print(json.dumps([str(cache_folder(None)), numba.config.CACHE_DIR, hub.HF_HUB_CACHE, hub.HF_XET_CACHE]))
"""


@pytest.fixture
def homeless(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "tmp").mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG", "HF_", "NUMBA"))}
    return kept | {"HOME": str(tmp_path / "file/home"), "TMPDIR": str(tmp_path / "tmp")}


def python(code, environment, folder=ROOT):
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_read_only_installation_compiles_and_caches(homeless, world, tmp_path):
    shutil.copytree(ROOT / "spherere", tmp_path / "spherere", ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "spherere").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    code = f"""
import numpy as np
from spherere.method.neighbours import count_above
from spherere.settings import load_config
from spherere.pipeline import find_sources
find_sources(load_config(settings={{"terms.vectors": {str(world.vectors)!r}}}))
print(count_above(np.array([[3.0, 2, 1]]), np.array([0]), np.array([1.5])).item())
"""
    assert python(code, homeless, tmp_path) == 2
    private = tmp_path / f"tmp/spherere-{os.getuid()}"
    assert private.stat().st_mode & 0o777 == 0o700
    assert list(private.glob("numba/*/*count_above*"))
    assert list(private.glob("spherere/*"))


@pytest.mark.parametrize("first", ["import spherere", "import numba"])
def test_every_cache_moves_whichever_is_imported_first(homeless, tmp_path, first):
    private = tmp_path / f"tmp/spherere-{os.getuid()}"
    assert all(Path(cache).is_relative_to(private) for cache in python(first + CACHES, homeless))


def test_a_folder_that_others_can_write_is_not_used(homeless, tmp_path):
    shared = tmp_path / f"tmp/spherere-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert not any(Path(cache).is_relative_to(shared) for cache in python(CACHES, homeless))
    assert list(shared.parent.iterdir()) == [shared]


def test_a_writable_home_keeps_its_caches(homeless, tmp_path):
    usual = tmp_path / ".cache"
    caches = python(CACHES, homeless | {"HOME": str(tmp_path)})
    assert caches == [f"{usual}/spherere", "", f"{usual}/huggingface/hub", f"{usual}/huggingface/xet"]
    assert not list((tmp_path / "tmp").iterdir())

"""What surrounds Horovod's build. The build itself is `make install`'s."""

import sys
import zipfile

import pytest
import torch

from spherere.cli import horovod, wheels


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setenv("CXX", "c++ -m64"),
        lambda patch: patch.setenv("CXXFLAGS", "-O1"),
        lambda patch: patch.setenv("HOROVOD_CUDA_HOME", "/opt/cuda"),
        lambda patch: patch.setattr(torch, "__version__", "9.0"),
        lambda patch: patch.setattr(torch.version, "cuda", "99.0"),
        lambda patch: patch.setattr(horovod.sysconfig, "get_platform", lambda: "linux-other"),
        lambda patch: patch.setattr(horovod, "_EDITS", []),
    ],
)
def test_the_wheel_is_named_by_what_shapes_it(monkeypatch, change):
    before = horovod.wheel_folder(nccl=False)
    assert horovod.wheel_folder(nccl=False) == before != horovod.wheel_folder(nccl=True)
    change(monkeypatch)
    assert horovod.wheel_folder(nccl=False) != before


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data.replace(b"code", b"c0de")])
def test_a_whole_wheel_is_reused_and_a_damaged_one_built_again(monkeypatch, command, damage):
    built = []

    def build_wheel(folder, nccl):
        folder.mkdir(parents=True, exist_ok=True)
        built.append(folder / "horovod.whl")
        with zipfile.ZipFile(built[-1], "w") as wheel:
            wheel.writestr("library", "code")
        return built[-1]

    monkeypatch.setattr(horovod, "_build_wheel", build_wheel)
    monkeypatch.setattr(wheels, "call", lambda *arguments: "")
    command("build-horovod")
    command("build-horovod")
    assert len(built) == 1
    built[0].write_bytes(damage(built[0].read_bytes()))
    command("build-horovod")
    assert len(built) == 2


def test_on_macos_the_build_names_libuv_and_pkg_config(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "brew install pkg-config libuv" in horovod.missing_tools(nccl=False)[-1]
    (tmp_path / "pkg-config").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "pkg-config").chmod(0o755)
    assert horovod.missing_tools(nccl=False)[-1] == "libuv (brew install libuv)"

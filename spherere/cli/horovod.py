"""`spherere build-horovod`.

Horovod 0.28.1 is its last release. It builds against today's torch only as C++17 and with CMake
below 4, and its wheel links libtorch, so the wheel is cached per torch version.
"""

import argparse
import logging
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

from spherere.errors import SphereREError
from spherere.storage.cache import cache_folder

_REQUIREMENT = "horovod==0.28.1"
_BUILD_TOOLS = ["cmake<4", "setuptools", "wheel", "packaging", "cffi", "cloudpickle", "psutil", "pyyaml"]

log = logging.getLogger(__name__)


def build(options: argparse.Namespace) -> None:
    tag = f"torch{version('torch')}-{sys.implementation.cache_tag}{'-nccl' if options.nccl else ''}"
    wheels = cache_folder(None) / "horovod" / tag
    if not any(wheels.glob("*.whl")):
        _build_wheel(wheels, options.nccl)
    wheel = str(next(wheels.glob("*.whl")))
    _pip("install", wheel)
    _pip(
        "install", "--force-reinstall", "--no-deps", wheel
    )  # one built for another torch has the same version
    _call(
        [sys.executable, "-c", "import horovod.torch as hvd; assert hvd.gloo_built()"],
        "Horovod does not load",
    )
    log.info("Horovod is installed for %s", tag)


def _build_wheel(wheels: Path, nccl: bool) -> None:
    compiler = os.environ.get("CXX", "c++")
    for tool in (shlex.split(compiler)[0], "make"):
        if not shutil.which(tool):
            raise SphereREError(f"Building Horovod needs `{tool}`. Install it: apt install build-essential")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise SphereREError("Building Horovod needs Python's headers. Install them: apt install python3-dev")
    log.info("Building Horovod, which takes a few minutes")
    _pip("install", *_BUILD_TOOLS)
    with tempfile.TemporaryDirectory() as folder:
        wrapper = Path(folder, "c++17")
        wrapper.write_text(f'#!/bin/sh\nexec {compiler} "$@" -std=c++17\n')
        wrapper.chmod(0o755)
        settings = {
            "CXX": str(wrapper),
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "MAKEFLAGS": f"-j{min(os.cpu_count() or 1, 8)}",
            **{f"HOROVOD_WITH_{name}": "1" for name in ("PYTORCH", "GLOO")},
            **{f"HOROVOD_WITHOUT_{name}": "1" for name in ("MPI", "TENSORFLOW", "MXNET")},
            **({"HOROVOD_GPU_OPERATIONS": "NCCL"} if nccl else {}),
        }
        _pip(
            "wheel",
            "--no-deps",
            "--no-build-isolation",
            "--no-cache-dir",
            "--wheel-dir",
            str(wheels),
            _REQUIREMENT,
            settings=settings,
        )


def _pip(*arguments: str, settings: dict[str, str] | None = None) -> None:
    _call([sys.executable, "-m", "pip", *arguments], f"pip {arguments[0]} failed", settings)


def _call(command: list[str], failure: str, settings: dict[str, str] | None = None) -> None:
    done = subprocess.run(
        command,
        env=os.environ | (settings or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SphereREError(f"{failure}:\n" + "\n".join(done.stdout.splitlines()[-30:]))

"""`spherere build-horovod`.

Horovod 0.28.1 is its last release. It builds against today's torch only with CMake below 4 and a few
edits to its source. The wheel is cached under a digest of all that shapes it.
"""

import argparse
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import torch

from spherere.cli import wheels
from spherere.cli.wheels import Edit
from spherere.errors import InputError
from spherere.storage.cache import cache_folder
from spherere.storage.location import digest

_RELEASE = "0.28.1"
_BUILD_TOOLS = ["cmake<4", "setuptools", "wheel", "packaging", "cffi", "cloudpickle", "psutil", "pyyaml"]
_EDITS: list[Edit] = [
    # torch's headers need C++20, and Gloo links with that from C++17 on. nvcc is left as it is.
    ("CMakeLists.txt", "set(CMAKE_CXX_STANDARD 14)", "set(CMAKE_CXX_STANDARD 17)"),
    ("horovod/torch/CMakeLists.txt", "set(CMAKE_CXX_STANDARD 14)", "set(CMAKE_CXX_STANDARD 20)"),
    # Horovod forgets the interface that it was given, and listens wherever the host's name resolves to.
    (
        "horovod/common/gloo/gloo_context.cc",
        "assert(global_context.IsEnabled());",
        "gloo_iface_ = global_context.gloo_iface_;",
    ),
    # Debugging symbols only slow the build.
    ("CMakeLists.txt", '"-O2" "-O3" CMAKE_CXX_FLAGS', '"-O2 -g" "-O3" CMAKE_CXX_FLAGS'),
]
# Without NCCL, Horovod is given no GPU tensor, yet it would compile for any toolkit that it finds.
_WITHOUT_CUDA: list[Edit] = [
    ("CMakeLists.txt", "enable_language(CUDA)", ""),
    (
        "cmake/Modules/FindPytorch.cmake",
        'string(TOUPPER "${Pytorch_CUDA}" Pytorch_CUDA)',
        "unset(Pytorch_CUDA)",
    ),
]
_SETTINGS = {
    **{f"HOROVOD_WITH_{name}": "1" for name in ("PYTORCH", "GLOO")},
    **{f"HOROVOD_WITHOUT_{name}": "1" for name in ("MPI", "TENSORFLOW", "MXNET", "NVTX")},
    "HOROVOD_LOCAL_VERSION": "spherere",  # ranks tell by this that the edits were made
    "HOROVOD_BUILD_ARCH_FLAGS": "-O3",  # in place of this processor's, which an executor may lack
}
_BUILD_VARIABLES = ("HOROVOD_", "CMAKE_", "CUDA_HOME", "CUDA_PATH", "CUDACXX", "CXX", "CPATH", "LDFLAGS")

log = logging.getLogger(__name__)


def build(options: argparse.Namespace) -> None:
    if options.nccl and not torch.version.cuda:
        raise InputError(f"--nccl needs a CUDA build of torch, and this is {torch.__version__}.")
    folder = wheel_folder(options.nccl)
    check = "import horovod.torch as hvd; assert hvd.gloo_built()"
    wheels.install("Horovod", folder, lambda: _build_wheel(folder, options.nccl), check)
    log.info("Horovod is installed for torch %s", torch.__version__)


def wheel_folder(nccl: bool) -> Path:
    shape = [
        [_RELEASE, _edits(nccl), _settings(nccl)],
        [torch.__version__, torch.version.git_version, torch.version.cuda, torch.compiled_with_cxx11_abi()],
        wheels.toolchain([_nvcc()]) if nccl else wheels.toolchain(),
        sorted(item for item in os.environ.items() if item[0].startswith(_BUILD_VARIABLES)),
    ]
    return cache_folder(None) / "horovod" / f"torch{torch.__version__}-{digest(shape)}"


def _nvcc() -> str:
    if home := os.environ.get("HOROVOD_CUDA_HOME"):
        return f"{home}/bin/nvcc"
    return shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"


def _edits(nccl: bool) -> list[Edit]:
    return _EDITS if nccl else _EDITS + _WITHOUT_CUDA


def _settings(nccl: bool) -> dict[str, str]:
    return _SETTINGS | ({"HOROVOD_GPU_OPERATIONS": "NCCL"} if nccl else {})


def missing_tools(nccl: bool) -> list[str]:
    """What the build needs and this machine lacks, each with how to get it."""
    mac, missing = sys.platform == "darwin", wheels.missing_compiler()
    if mac and not shutil.which("pkg-config"):
        missing.append("pkg-config and libuv (brew install pkg-config libuv)")
    elif mac and subprocess.run(["pkg-config", "--exists", "libuv >= 1.26"], check=False).returncode:
        missing.append("libuv (brew install libuv)")
    if nccl and not shutil.which(_nvcc()):
        missing.append(f"`{_nvcc()}` (install CUDA's toolkit, and set HOROVOD_CUDA_HOME to its folder)")
    return missing


def _build_wheel(folder: Path, nccl: bool) -> Path:
    wheels.prepare("Horovod", missing_tools(nccl), _BUILD_TOOLS)
    settings = _settings(nccl) | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "MAKEFLAGS": f"-j{min(os.cpu_count() or 1, 8)}",
    }
    if nccl and (home := os.environ.get("HOROVOD_CUDA_HOME")):
        # Or torch, and a part of Horovod, would take the toolkit of any nvcc on the path.
        settings |= {"CUDA_HOME": home, "PATH": f"{home}/bin{os.pathsep}{settings['PATH']}"}
    with wheels.mended_source("horovod", _RELEASE, _edits(nccl)) as source:
        return wheels.make_wheel(source, folder, settings)

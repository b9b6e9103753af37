"""Builds, caches and installs the wheel of a library whose published source needs mending."""

import logging
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from spherere.errors import SphereREError

type Edit = tuple[str, str, str]  # a file of the source, a text in it, and what replaces that

_ALONE = "--no-deps", "--no-build-isolation", "--no-cache-dir"

log = logging.getLogger(__name__)


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def toolchain(*more: list[str]) -> list[object]:
    """What of this machine shapes a wheel."""
    tools = [tool for tool in (compiler(), *more) if shutil.which(tool[0])]
    return [
        [sysconfig.get_config_var("SOABI"), sysconfig.get_platform(), platform.libc_ver()],
        [call([*tool, "--version"], "No compiler") for tool in tools],
    ]


def missing_compiler() -> list[str]:
    """What any build needs and this machine lacks, each with how to get it."""
    tools = "xcode-select --install" if sys.platform == "darwin" else "apt install build-essential"
    missing = [f"`{tool}` ({tools})" for tool in (compiler()[0], "make") if not shutil.which(tool)]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append("Python's headers (apt install python3-dev)")
    return missing


def install(name: str, folder: Path, build: Callable[[], Path], check: str) -> None:
    """Install the wheel in `folder`, built if there is no whole one, and run the Python code `check`."""
    wheel = next(filter(_is_whole, folder.glob("*.whl")), None) or build()
    pip("install", wheel)
    pip("install", "--force-reinstall", "--no-deps", wheel)  # another build has the same version
    call([sys.executable, "-c", check], f"{name}, built as {wheel}, does not load")


def _is_whole(wheel: Path) -> bool:
    try:
        with zipfile.ZipFile(wheel) as archive:
            return archive.testzip() is None
    except zipfile.BadZipFile, zlib.error, EOFError, OSError:
        return False


def prepare(name: str, missing: Sequence[str], tools: Sequence[str]) -> None:
    if missing:
        raise SphereREError(f"Building {name} needs {'; '.join(missing)}.")
    log.info("Building %s, which takes a few minutes", name)
    pip("install", *tools)


@contextmanager
def mended_source(package: str, release: str, edits: Sequence[Edit]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, f"{package}-{release}")
        pip("download", *_ALONE, f"--no-binary={package}", f"--dest={scratch}", f"{package}=={release}")
        call(["tar", "-xf", f"{source}.tar.gz", "-C", scratch], f"The source of {package} is damaged")
        for name, old, new in edits:
            (source / name).write_text((source / name).read_text().replace(old, new))
        yield source


def make_wheel(source: Path, folder: Path, settings: dict[str, str]) -> Path:
    pip("wheel", *_ALONE, f"--wheel-dir={source.parent}", source, settings=settings)
    wheel = next(source.parent.glob("*.whl"))
    folder.mkdir(parents=True, exist_ok=True)
    return wheel.move_into(folder)


def pip(*arguments: str | Path, settings: dict[str, str] | None = None) -> None:
    call([sys.executable, "-m", "pip", *map(str, arguments)], f"pip {arguments[0]} failed", settings)


def call(command: list[str], failure: str, settings: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command,
        env=os.environ | (settings or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        # The build's own errors lie far above the traceback that pip ends with.
        errors = re.findall(r"^.*(?:(?:error:|ld: ).*|CMake Error.*(?:\n.*){3})", done.stdout, re.MULTILINE)
        raise SphereREError("\n".join([f"{failure}:", *errors[:10], "...", *done.stdout.splitlines()[-12:]]))
    return done.stdout

"""Jobs in processes of their own, which tests can watch and kill."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PATIENCE = 300


def user_environment(**more):
    """As after activating the virtual environment."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK")}
    return inherited | {"PATH": path, **more}


@contextmanager
def started(command, log, **options):
    with log.open("w") as stream:
        process = psutil.Popen(list(map(str, command)), stdout=stream, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    each.kill()
        process.wait()


def wait_for(condition, process, log):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert process.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.005)
    return found


def descendants(process, word):
    """The live processes below one whose command holds a word."""
    found = []
    for each in process.children(recursive=True):
        with suppress(psutil.Error):
            found += [each] * (word in " ".join(each.cmdline()))
    return found


def wait_until_gone(processes):
    """An orphan stays a zombie where nothing reaps it, as in a container."""
    deadline = time.monotonic() + 60
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, process.cmdline()
                time.sleep(0.02)

"""Time and peak memory of a command or a function, each in processes of its own."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]


@dataclass
class Cost:
    seconds: float = 0
    largest_gb: float = 0  # the largest process's resident memory
    together_gb: float = 0  # of all processes, with shared pages counted once
    result: Any = None


@contextmanager
def _watched() -> Iterator[Cost]:
    cost, stop = Cost(), threading.Event()

    def watch() -> None:
        pause = 0.05
        while not stop.wait(pause):
            pause = min(1.3 * pause, 1)  # reading a large process's memory map takes milliseconds
            with suppress(psutil.Error):
                memory = [child.memory_full_info() for child in psutil.Process().children(recursive=True)]
                cost.largest_gb = max([cost.largest_gb, *(each.rss / 1e9 for each in memory)])
                cost.together_gb = max(cost.together_gb, sum(each.pss for each in memory) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        stop.set()


def command(*arguments: object, cores: int | None = None) -> Cost:
    """`spherere` with these arguments, on all the cores or the first few."""
    return _program([sys.executable, "-m", "spherere", *arguments], cores)


def submitted(job: str, *arguments: object) -> Cost:
    return _program(
        [Path(sys.executable).with_name("spark-submit"), ROOT / f"jobs/{job}.py", *arguments], None
    )


def _program(words: Sequence[object], cores: int | None) -> Cost:
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))] if cores else []
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with _watched() as cost:
        done = subprocess.run([*pinned, *map(str, words)], capture_output=True, text=True, env=environment)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, words))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return cost


def function(work: Callable[..., tuple[float, Any]], *arguments: object) -> Cost:
    """`work` returns the seconds that count, which leave its own setting up out, and a result."""
    with _watched() as cost, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, cost.result = pool.submit(work, *arguments).result()
    cost.seconds = seconds
    return cost


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest time, and the result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result

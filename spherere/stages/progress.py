"""Tells how far a step is and how long it has left: a bar on a terminal, and log lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tqdm import tqdm

from spherere.storage.location import Location

LOG_SECONDS = 20.0
REPORT_SECONDS = 2.0
_BAR = "{desc:<46.46} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"

log = logging.getLogger(__name__)


class Standing(NamedTuple):
    share: float
    detail: str  # such as "step 120 of 4,000"


@contextmanager
def progress(title: str, standing: Callable[[], Standing]) -> Iterator[None]:
    terminal = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    bar, stop = tqdm(desc=title, total=1, bar_format=_BAR, disable=not terminal), threading.Event()

    def watch() -> None:
        first: tuple[float, float] | None = None  # a resumed step does not start from nothing
        logged = time.monotonic()
        while not stop.wait(REPORT_SECONDS / 2):
            with suppress(OSError):  # the step itself will report broken storage
                (share, detail), now = standing(), time.monotonic()
                first = first or ((now, share) if share else None)
                if first and share > first[1]:
                    left = (1 - share) * (now - first[0]) / (share - first[1])
                    detail += f", {tqdm.format_interval(left)} left"
                bar.n = share
                bar.set_postfix_str(detail)
                if not terminal and now - logged >= LOG_SECONDS:
                    log.info("%s: %s", title, detail)
                    logged = now

    if not terminal:
        log.info("%s", title)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
        stop.set()
        watcher.join()
        bar.n = 1
        bar.set_postfix_str("", refresh=False)
    finally:
        stop.set()
        bar.close()


def in_turn(title: str, numbers: range, unit: str) -> Iterator[int]:
    """A loop in this process, with its progress."""
    done = 0
    with progress(
        title, lambda: Standing(done / max(len(numbers), 1), f"{done:,} of {len(numbers):,} {unit}")
    ):
        for number in numbers:
            yield number
            done += 1


class StepReports:
    """A task that trains tells the driver its step through a file in the stage's folder."""

    def __init__(self, folder: Location, block: int) -> None:
        self._file, self._sent = folder / "_steps" / f"{block}.json", time.monotonic()
        self._has_file = False

    def send(self, step: int, steps: int) -> None:
        if step >= steps:
            if self._has_file:
                self._file.delete()  # or the task would count twice once it has ended
        elif time.monotonic() - self._sent >= REPORT_SECONDS:
            self._file.write_json([step, steps])
            self._sent, self._has_file = time.monotonic(), True


def stage_standing(folder: Location, blocks: int, finished: int, *, as_one: bool) -> Standing:
    """`as_one` for ranks, which take their steps together."""
    files = [folder / "_steps" / name for name in (folder / "_steps").names() if name.endswith(".json")]
    steps = [file.read_json() for file in files[: 1 if as_one else None]]
    if steps and (as_one or blocks == 1):
        step, total = steps[0]
        return Standing(step / total, f"step {step:,} of {total:,}")
    share = (finished + sum(step / total for step, total in steps)) / blocks
    return Standing(min(share, 1), f"{finished:,} of {blocks:,} tasks done" if blocks > 1 else "at work")

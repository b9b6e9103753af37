"""A progress bar per stage on a terminal, and plain log lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from spherere.errors import counted

_LOG_EVERY_SECONDS = 30

log = logging.getLogger(__name__)


@contextmanager
def stage_progress(name: str, blocks: int, finished: int, since: Callable[[], int]) -> Iterator[None]:
    """`since` tells how many blocks have ended, beyond those `finished` earlier."""
    terminal = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    bar = tqdm(desc=f"{name:<20}", total=blocks, initial=finished, unit="block", disable=not terminal)
    stop, started = threading.Event(), time.monotonic()

    def watch() -> None:
        while not stop.wait(0.25 if terminal else _LOG_EVERY_SECONDS):
            done = finished + since()
            if terminal:
                bar.n = done
                bar.refresh()
            else:
                log.info("%s: %d of %s", name, done, counted(blocks, "block"))

    if not terminal:
        log.info(
            "%s: %s%s", name, counted(blocks, "block"), f", {finished} finished earlier" if finished else ""
        )
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
        bar.n = blocks
        log.debug("%s: took %.1f s", name, time.monotonic() - started)
    finally:
        stop.set()
        watcher.join()
        bar.close()

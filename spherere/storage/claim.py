"""Keeps two runs out of one output folder, with no lock service and no atomic rename.

Each run writes a claim file of its own and then reads the others'. Of two that start together, at
least one sees the other. A live run rewrites its claim every few seconds.
"""

import contextlib
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

import psutil

from spherere.errors import InputError
from spherere.storage.location import Location

BEAT_SECONDS = 3.0
_MISSED_BEATS = 7
_LONG_DEAD_SECONDS = 3600  # far more than two machines' clocks differ by


def _machine() -> str:
    """Containers can share a host name without sharing process ids."""
    namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else ""
    return f"{socket.gethostname()} {uuid.getnode():x} {namespace}"


@contextlib.contextmanager
def claimed(folder: Location, what: Location) -> Iterator[None]:
    own = folder / f"{uuid.uuid4().hex}.json"
    identity = {"machine": _machine(), "pid": os.getpid(), "started": psutil.Process().create_time()}
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):  # the job itself will report broken storage
                own.write_json({**identity, "beat": time.time()})

    own.write_json({**identity, "beat": time.time()})
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        for other in [
            folder / name for name in folder.names() if name.endswith(".json") and name != own.name
        ]:
            if holder := _live_holder(other):
                raise InputError(
                    f"{what}: is in use by another run (process {holder['pid']} on "
                    f"{holder['machine'].split()[0]})."
                )
            other.delete()
        yield
    finally:
        stop.set()
        heart.join()
        own.delete()


def _live_holder(claim: Location) -> dict[str, Any] | None:
    try:
        holder: dict[str, Any] = claim.read_json()
        if holder["machine"] == _machine():
            process = psutil.Process(holder["pid"])
            alive = (
                abs(process.create_time() - holder["started"]) < 2
                and process.status() != psutil.STATUS_ZOMBIE
            )
            return holder if alive else None
        if time.time() - holder["beat"] < _LONG_DEAD_SECONDS:
            for _ in range(_MISSED_BEATS):
                time.sleep(BEAT_SECONDS)
                if claim.read_json() != holder:
                    return holder
    except FileNotFoundError, psutil.NoSuchProcess:
        pass
    return None

"""Carries what a task logs to the driver, since nobody reads an executor's log."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

Note = tuple[int, str]  # a level and a message

log = logging.getLogger(__name__)


@contextmanager
def taking_notes() -> Iterator[list[Note]]:
    """Nothing is logged meanwhile. The list is filled at the end."""
    root, buffer, notes = logging.getLogger("spherere"), BufferingHandler(sys.maxsize), list[Note]()
    handlers, propagate, level = root.handlers, root.propagate, root.level
    root.handlers, root.propagate = [buffer], False
    root.setLevel(logging.INFO)
    try:
        yield notes
    finally:
        notes += [(record.levelno, record.getMessage()) for record in buffer.buffer]
        root.handlers, root.propagate = handlers, propagate
        root.setLevel(level)


def log_notes(notes: Iterable[Note]) -> None:
    for level, message in notes:
        log.log(level, "%s", message)

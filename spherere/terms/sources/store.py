"""Keeps a model's vectors by term. What is damaged counts as never having been kept."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

_BATCH = 500
# These say nothing against the file, which is then left alone.
_OUTSIDE_FAULTS = (
    "SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY",
)  # fmt: skip

log = logging.getLogger(__name__)


def recall_or_compute(
    file: Path, terms: Sequence[str], compute: Callable[[list[str]], Iterable[bytes]]
) -> bytes:
    """The terms' values, one after another. Those that the file lacks are computed, and kept."""
    known = recall(file, terms)
    if missing := [term for term in dict.fromkeys(terms) if term not in known]:
        fresh = dict(zip(missing, compute(missing), strict=True))
        keep(file, fresh)
        known |= fresh
    return b"".join([known[term] for term in terms])


def recall(file: Path, terms: Sequence[str]) -> dict[str, bytes]:
    known = {}
    with _opened(file) as database:
        for start in range(0, len(terms), _BATCH):
            batch = [term.encode() for term in terms[start : start + _BATCH]]
            query = f"SELECT term, value, crc FROM entries WHERE term IN ({','.join('?' * len(batch))})"
            for term, value, crc in database.execute(query, batch):
                if isinstance(term, bytes) and isinstance(value, bytes) and zlib.crc32(term + value) == crc:
                    known[term.decode()] = value
    return known


def keep(file: Path, values: Mapping[str, bytes]) -> None:
    rows = [(term.encode(), value, zlib.crc32(term.encode() + value)) for term, value in values.items()]
    with _opened(file) as database, database:
        database.execute("PRAGMA synchronous = OFF")  # what a crash damages is computed again
        database.execute("CREATE TABLE IF NOT EXISTS entries (term BLOB PRIMARY KEY, value BLOB, crc INT)")
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """A fault ends the caller's block early, and not the job: vectors can always be computed again."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file, timeout=120)) as database:
        try:
            yield database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_OUTSIDE_FAULTS):
                log.warning("%s cannot be used (%s), so term vectors are computed without it", file, error)
            elif "no such table" not in str(error):
                log.info("%s is damaged, and is made again", file)
                file.unlink(missing_ok=True)

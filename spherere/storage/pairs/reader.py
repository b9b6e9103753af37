"""A pair file as Arrow batches of line, subject, object and relation."""

import logging
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import IO

import pyarrow as pa

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs.files import PairFile, list_files
from spherere.storage.pairs.layout import Layout
from spherere.storage.pairs.opening import BATCH_PAIRS, Batch, Rows, in_batches, open_pairs
from spherere.storage.pairs.pieces import Span
from spherere.storage.pairs.streams import read_each
from spherere.storage.settings import Input
from spherere.storage.vocabularies.labels import label_pairs

HEAD_PAIRS = 5000

log = logging.getLogger(__name__)
_logged: set[tuple[str, str, bool]] = set()


def read_batches(
    location: Location, settings: Input, *, labelled: bool, rows: int = BATCH_PAIRS, span: Span | None = None
) -> Generator[pa.Table]:
    """Every pair, in order and as spelled. `relation` is null where a row has none."""
    try:
        with closing(_batches(location, settings, labelled, rows, span)) as batches:
            yield from (batch.pairs for batch in batches)
    except InputError:
        if span and span.is_text:  # the parsers count lines from the start, so only that gives the true one
            deque(_batches(location, settings, labelled, rows), maxlen=0)
        raise


def read_table(urls: Sequence[str], settings: Input, *, labelled: bool) -> pa.Table:
    """All the pairs of some files, folders or globs."""
    return read_files(list_files(urls), settings, labelled=labelled)


def read_files(files: Sequence[PairFile], settings: Input, *, labelled: bool) -> pa.Table:
    """The files' pairs in memory, with a `file` column."""
    tables: list[pa.Table] = []
    for file in files:
        for batch in _batches(file.location, settings, labelled, BATCH_PAIRS):
            if not tables:
                log_once(batch, labelled)
            tables.append(batch.with_file())
    if not tables:
        raise no_pairs(files)
    return pa.concat_tables(tables)


def check_head(location: Location, settings: Input, *, labelled: bool) -> pa.Table | None:
    """Read a file's first rows, so that what they show is reported before Spark starts."""
    heads: list[pa.Table] = []
    with closing(_batches(location, settings, labelled, HEAD_PAIRS)) as batches:
        for batch in batches:  # a zip of small files gives several
            log_once(batch, labelled)
            heads.append(batch.pairs)
            if sum(map(len, heads)) >= HEAD_PAIRS:
                break
    return pa.concat_tables(heads) if heads else None


def no_pairs(files: Sequence[PairFile]) -> InputError:
    return InputError(f"{', '.join(map(str, files[:3]))}: is empty, it holds no pairs.")


def log_once(batch: Batch, labelled: bool) -> None:
    """One line stands for all the files of a folder that are laid out alike."""
    key = batch.source.rpartition("/")[0], _described(batch.layout), labelled
    if key not in _logged:
        _logged.add(key)
        first = tuple(cells[0].as_py() for cells in batch.pairs.columns[1:] if cells[0].is_valid)
        log.info("%s: %s; first pair %s", batch.source, key[1], first)


def _described(layout: Layout | None) -> str:
    if layout is None:
        return "a vocabulary, read as pairs of labels"
    roles = (role for role in layout.roles if role != "relation" or layout.has_labels)
    columns = ", ".join(f"{role} in column {layout.roles[role] + 1}" for role in roles)
    return f"{columns}; {f'header {layout.header[:8]}' if layout.header else 'no header'}"


def _batches(
    location: Location, settings: Input, labelled: bool, rows: int, span: Span | None = None
) -> Generator[Batch]:
    def read(source: str, stream: IO[bytes]) -> Iterator[Batch]:
        found = open_pairs(source, stream, settings, labelled=labelled, span=span)
        if isinstance(found, Rows):
            yield from found.batches(settings, labelled=labelled, rows=rows)
        elif found:
            pairs = label_pairs(source, found(), settings.language)
            yield from (Batch(source, None, batch) for batch in in_batches([pairs], rows))

    return read_each(location, read)

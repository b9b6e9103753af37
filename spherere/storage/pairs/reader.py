"""A pair file as Arrow batches of line, subject, object and relation."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs.checks import checked, role_cells
from spherere.storage.pairs.delimiters import pair_delimiter
from spherere.storage.pairs.files import PairFile, list_files
from spherere.storage.pairs.formats import contents_of, is_parquet, published_syntax
from spherere.storage.pairs.grids import HEAD_ROWS, column, peek, refuse_long_rows, without_blank_rows
from spherere.storage.pairs.layout import Layout, find_layout, named_layout
from spherere.storage.pairs.names import column_roles
from spherere.storage.pairs.parquet import open_parquet, parquet_grids
from spherere.storage.pairs.pieces import Span, under_head
from spherere.storage.pairs.streams import read_each
from spherere.storage.settings import Input
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.labels import label_pairs
from spherere.storage.vocabularies.published import read_published

HEAD_PAIRS = 5000
_BATCH_PAIRS = 2**16

log = logging.getLogger(__name__)
_logged: set[tuple[str, str, bool]] = set()


Unread = Callable[[], Vocabulary]


@dataclass(frozen=True)
class Batch:
    source: str  # the file, or the file within a zip
    layout: Layout | None  # a vocabulary has none
    pairs: pa.Table

    def with_file(self) -> pa.Table:
        return self.pairs.append_column("file", pa.repeat(self.source, len(self.pairs)).dictionary_encode())


def read_batches(
    location: Location, settings: Input, *, labelled: bool, rows: int = _BATCH_PAIRS, span: Span | None = None
) -> Generator[pa.Table, None, None]:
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
        for batch in _batches(file.location, settings, labelled, _BATCH_PAIRS):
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
) -> Generator[Batch, None, None]:
    def read(source: str, stream: IO[bytes]) -> Iterator[Batch]:
        found = open_pairs(source, stream, settings, labelled=labelled, rows=rows, span=span)
        if not callable(found):
            return found
        pairs = label_pairs(source, found(), settings.language)
        return (Batch(source, None, batch) for batch in _in_batches([pairs], rows))

    return read_each(location, read)


def open_pairs(
    source: str,
    stream: IO[bytes],
    settings: Input,
    *,
    labelled: bool,
    rows: int = _BATCH_PAIRS,
    span: Span | None = None,
) -> Iterator[Batch] | Unread:
    """A file's pairs; or, if it is a vocabulary, what reads that."""
    if not span and (syntax := published_syntax(source, stream, settings)):
        return partial(read_published, source, stream, syntax, settings.encoding)
    may_be_table = labelled and not settings.columns and not span
    found = (_parquet_body if is_parquet(stream) else _body)(source, stream, settings, span, may_be_table)
    if found is None or callable(found):
        return found or iter(())
    layout, grids, is_text = found
    batches = _in_batches((role_cells(grid, layout) for grid in grids), rows)
    tables = (
        checked(source, cells, layout, settings, labelled=labelled, is_text=is_text) for cells in batches
    )
    return (Batch(source, layout, pairs) for pairs in tables if len(pairs))


_Body = tuple[Layout, Iterator[pa.Table], bool]  # with the grids of its pairs, and whether it is text


def _parquet_body(
    source: str, stream: IO[bytes], settings: Input, span: Span | None, may_be_table: bool
) -> _Body | Unread | None:
    from spherere.storage.vocabularies.tables import find_table  # which imports this package

    file = open_parquet(source, stream)
    head, _ = peek(itertools.islice(parquet_grids(file, HEAD_ROWS), 1))
    if not head:
        return None
    if may_be_table and (table := find_table(head, settings, file.schema_arrow.names)):
        return partial(table.read, source, parquet_grids(file, _BATCH_PAIRS))
    layout = named_layout(source, head, settings, file.schema_arrow.names)
    groups, first_line = (range(span.start, span.stop), span.first_line) if span else (None, 1)
    return layout, parquet_grids(file, _BATCH_PAIRS, layout.roles.values(), groups, first_line), False


def _body(
    source: str, stream: IO[bytes], settings: Input, span: Span | None, may_be_table: bool
) -> _Body | Unread | None:
    from spherere.storage.vocabularies.tables import find_table, is_table_header, table_delimiter

    stream, head_lines = under_head(stream, span) if span else (stream, 0)
    if may_be_table:
        contents = contents_of(source, stream, settings, [column_roles, is_table_header], table_delimiter)
    else:
        contents = contents_of(source, stream, settings, [column_roles], pair_delimiter)
    head, grids = peek(without_blank_rows(source, contents.grids))
    if not head:
        return None
    if may_be_table and (table := find_table(head, settings, contents.names)):
        return partial(table.read, source, grids)
    layout = find_layout(source, head, settings, contents.names)
    has_header_row = layout.header is not None and contents.names is None
    grids = (_pair_rows(source, grid, layout, has_header_row) for grid in grids)
    if span:
        grids = (_renumbered(grid, head_lines, span.first_line) for grid in grids)
    return layout, grids, contents.is_text


def _renumbered(grid: pa.Table, head_lines: int, first_line: int) -> pa.Table:
    own = grid.filter(pc.greater(grid["line"], head_lines))
    return own.set_column(
        own.column_names.index("line"), "line", pc.add(own["line"], first_line - 1 - head_lines)
    )


def _pair_rows(source: str, grid: pa.Table, layout: Layout, has_header_row: bool) -> pa.Table:
    if has_header_row:
        # Exports that were joined, or printed in pages, repeat their header.
        differs = pa.repeat(False, len(grid))
        for at, name in enumerate(layout.header or ()):
            differs = pc.or_(differs, pc.not_equal(column(grid, at), name))
        grid = grid.filter(pc.and_(differs, pc.greater_equal(grid["line"], layout.first_line)))
    if layout.width:
        remedy = "Quote a term that holds the delimiter, or use --columns."
        refuse_long_rows(source, grid, layout.width, remedy)
    return grid


def _in_batches(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Batches of `rows` rows but for the last, wherever the format's own blocks end."""
    waiting: list[pa.Table] = []
    count = 0
    for table in tables:
        waiting.append(table)
        count += len(table)
        while count >= rows:
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, rows).combine_chunks()
            waiting, count = [joined.slice(rows)], count - rows
    if count:
        yield pa.concat_tables(waiting).combine_chunks()

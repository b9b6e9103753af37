"""Finds out what a file holds: rows of pairs in some layout, or a vocabulary."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from spherere.storage.pairs.checks import checked, role_cells
from spherere.storage.pairs.delimiters import pair_delimiter
from spherere.storage.pairs.formats import contents_of, is_parquet, published_syntax
from spherere.storage.pairs.grids import HEAD_ROWS, column, peek, refuse_long_rows, without_blank_rows
from spherere.storage.pairs.layout import Layout, find_layout, named_layout
from spherere.storage.pairs.names import column_roles
from spherere.storage.pairs.parquet import open_parquet, parquet_grids
from spherere.storage.pairs.pieces import Span, under_head
from spherere.storage.settings import Input
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.published import read_published
lazy from spherere.storage.vocabularies.tables import find_table, is_table_header, table_delimiter

BATCH_PAIRS = 2**16

Unread = Callable[[], Vocabulary]  # to be called while its file is open


@dataclass(frozen=True)
class Batch:
    source: str  # the file, or the file within a zip
    layout: Layout | None  # a vocabulary has none
    pairs: pa.Table

    def with_file(self) -> pa.Table:
        return self.pairs.append_column("file", pa.repeat(self.source, len(self.pairs)).dictionary_encode())


@dataclass(frozen=True)
class Rows:
    source: str
    layout: Layout
    grids: Iterator[pa.Table]
    is_text: bool = False

    def batches(self, settings: Input, *, labelled: bool, rows: int = BATCH_PAIRS) -> Iterator[Batch]:
        for cells in in_batches((role_cells(grid, self.layout) for grid in self.grids), rows):
            pairs = checked(
                self.source, cells, self.layout, settings, labelled=labelled, is_text=self.is_text
            )
            if len(pairs):
                yield Batch(self.source, self.layout, pairs)


def open_pairs(
    source: str, stream: IO[bytes], settings: Input, *, labelled: bool, span: Span | None = None
) -> Rows | Unread | None:
    """None if the file is empty. A table can be a vocabulary only where labels are wanted."""
    if not span and (syntax := published_syntax(source, stream, settings)):
        return partial(read_published, source, stream, syntax, settings.encoding)
    may_be_table = labelled and not settings.columns and not span
    return (_parquet_body if is_parquet(stream) else _body)(source, stream, settings, span, may_be_table)


def _parquet_body(
    source: str, stream: IO[bytes], settings: Input, span: Span | None, may_be_table: bool
) -> Rows | Unread | None:
    file = open_parquet(source, stream)
    head, _ = peek(itertools.islice(parquet_grids(file, HEAD_ROWS), 1))
    if not head:
        return None
    if may_be_table and (table := find_table(head, settings, file.schema_arrow.names)):
        return partial(table.read, source, parquet_grids(file, BATCH_PAIRS))
    layout = named_layout(source, head, settings, file.schema_arrow.names)
    groups, first_line = (range(span.start, span.stop), span.first_line) if span else (None, 1)
    return Rows(source, layout, parquet_grids(file, BATCH_PAIRS, layout.roles.values(), groups, first_line))


def _body(
    source: str, stream: IO[bytes], settings: Input, span: Span | None, may_be_table: bool
) -> Rows | Unread | None:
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
    return Rows(source, layout, grids, contents.is_text)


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


def in_batches(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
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

"""A grid is some rows of any format as an Arrow table: `line`, then text columns named 0, 1, 2...

A row that is shorter than the others ends in nulls.
"""

import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.pairs.limits import MAX_BLANK_ROWS, MAX_COLUMNS, too_many_blank_rows

Row = tuple[int, list[str]]  # a line number, and the cells

HEAD_ROWS = 5000  # the rows from which a layout is judged
TITLE_ROWS = 20  # those among which a header is sought
NOT_TEXT = "\x00"  # stands for a value whose text is lost, such as a date
_OUTER_SPACE = " \t\r\n\xa0\u200b\u3000"
_GRID_ROWS = 1000


@dataclass(frozen=True)
class Contents:
    grids: Iterator[pa.Table]
    names: list[str] | None = None  # of the columns, in a format that keeps them apart from the rows
    is_text: bool = False  # its cells have no types, so a spreadsheet's errors and guards are spelled out


def cell_text(value: Any) -> str:
    """A typed cell as the text that was typed; nothing for a missing one."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas is optional
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real | Decimal):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return NOT_TEXT


def column_text(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """`cell_text` for a whole Arrow column."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return column_text(values.cast(kind.value_type))
    if pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        return pc.if_else(values.is_null(), "", NOT_TEXT)
    try:
        return pc.if_else(values.is_null(nan_is_null=True), "", values.cast(pa.string()))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:  # bytes that are not text, say
        return pa.array(map(cell_text, values.to_pylist()), pa.string())


def grid_of(lines: Any, columns: Iterable[tuple[int, Any]]) -> pa.Table:
    """`columns` holds each column's place and its cells."""
    return pa.table({"line": lines, **{str(at): pc.utf8_trim(cells, _OUTER_SPACE) for at, cells in columns}})


def grids_of(source: str, rows: Iterable[Row]) -> Iterator[pa.Table]:
    narrowed = (row if len(row[1]) <= MAX_COLUMNS else _narrowed(source, *row) for row in rows)
    while some := list(itertools.islice(narrowed, _GRID_ROWS)):
        lines, cells = zip(*some, strict=True)
        columns = (pa.array(column, pa.string()) for column in itertools.zip_longest(*cells))
        yield grid_of(pa.array(lines, pa.int64()), enumerate(columns))


def _narrowed(source: str, line: int, cells: list[str]) -> Row:
    if any(cells[MAX_COLUMNS:]):
        raise InputError(f"{source}, line {line}: has over {MAX_COLUMNS:,} columns.")
    return line, cells[: filled_width(cells)]


def column(grid: pa.Table, at: int) -> pa.Array | pa.ChunkedArray:
    return grid[str(at)].fill_null("") if str(at) in grid.column_names else pa.repeat("", len(grid))


def rows_of(grid: pa.Table) -> list[Row]:
    rows = zip(*(cells.to_pylist() for cells in grid.columns), strict=True)
    return [(line, [cell for cell in cells if cell is not None]) for line, *cells in rows]


def filled_columns(rows: Iterable[Sequence[str]]) -> list[int]:
    return sorted({at for cells in rows for at, cell in enumerate(cells) if cell})


def filled_width(cells: Sequence[str]) -> int:
    return max(filled_columns([cells]), default=-1) + 1


def cells_at(rows: Iterable[Sequence[str]], at: int) -> list[str]:
    """The filled cells of one column."""
    return [cells[at] for cells in rows if at < len(cells) and cells[at]]


def is_filled(grid: pa.Table, start: int = 0) -> pa.Array | pa.ChunkedArray:
    """Which rows have a filled cell, in column `start` or after it."""
    filled = pa.repeat(False, len(grid))
    for cells in grid.columns[1 + start :]:
        filled = pc.or_(filled, pc.not_equal(pc.utf8_ltrim_whitespace(cells), "").fill_null(False))
    return filled


def without_blank_rows(source: str, grids: Iterable[pa.Table]) -> Iterator[pa.Table]:
    last_filled = 0
    for grid in grids:
        if len(filled := grid.filter(is_filled(grid))):
            last_filled = filled["line"][-1].as_py()
            yield filled
        elif grid["line"][-1].as_py() - last_filled > MAX_BLANK_ROWS:
            raise too_many_blank_rows(source, last_filled + 1)


def peek(grids: Iterator[pa.Table]) -> tuple[list[Row], Iterator[pa.Table]]:
    """The first rows, and all the grids still."""
    head: list[Row] = []
    taken = []
    while len(head) < HEAD_ROWS and (grid := next(grids, None)) is not None:
        head += rows_of(grid.slice(0, HEAD_ROWS - len(head)))
        taken.append(grid)
    return head, itertools.chain(taken, grids)


def refuse_long_rows(source: str, grid: pa.Table, width: int, remedy: str) -> None:
    if (row := pc.index(is_filled(grid, width), True).as_py()) >= 0:
        [(line, cells)] = rows_of(grid.slice(row, 1))
        raise InputError(
            f"{source}, line {line}: has {filled_width(cells)} cells where {width} are expected. {remedy}"
        )

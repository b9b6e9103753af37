"""TSV and CSV as grids. Arrow parses each regular block; `csv` takes ragged rows and odd quotes."""

import contextlib
import csv
import itertools
import re
from collections import deque
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from spherere.errors import InputError
from spherere.storage.pairs.grids import Row, grid_of, grids_of
from spherere.storage.pairs.limits import MAX_COLUMNS
from spherere.storage.pairs.text import Block, numbered_lines

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MAX_CELL_LINES = 50


class _Lines:
    """A block's lines, followed by those of the next blocks if a quoted cell runs on into them."""

    def __init__(self, block: Block, later: Iterator[Block]) -> None:
        self.waiting, self.later = deque(numbered_lines(block)), later

    def peek(self, count: int) -> list[str]:
        while len(self.waiting) < count and (block := next(self.later, None)):
            self.waiting.extend(numbered_lines(block))
        return [line for _, line in itertools.islice(self.waiting, count)]

    def __iter__(self) -> Iterator[str]:
        while self.waiting or self.peek(1):
            yield self.waiting.popleft()[1]


def delimited_grids(source: str, blocks: Iterator[Block], delimiter: str, width: int) -> Iterator[pa.Table]:
    """`width` is the usual number of cells in a row."""
    if delimiter == " ":
        rows = (row for block in blocks for row in _csv_rows(source, _Lines(block, blocks), " "))
        yield from grids_of(source, _with_as_many_words(source, rows))
        return
    for block in blocks:
        if (grid := _regular_grid(block, delimiter, width)) is not None:
            yield grid
        elif delimiter == "\t":
            yield from grids_of(source, _tab_rows(_Lines(block, blocks), width))
        else:
            yield from grids_of(source, _csv_rows(source, _Lines(block, blocks), delimiter))


def _regular_grid(block: Block, delimiter: str, width: int) -> pa.Table | None:
    """None unless each line is a whole row of `width` cells, or empty."""
    number, text = block
    if width > MAX_COLUMNS or (width > 8 and text.count("\n") * width > 2 * len(text)):
        return None  # Arrow would pad a flood of empty lines to the full width
    if not delimiter.isascii() or ('"' in text and _has_odd_quotes(text, delimiter)):
        return None
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return grid_of(pa.arange(number, number + len(table)), enumerate(table.columns))


def _has_odd_quotes(text: str, delimiter: str) -> bool:
    """Whether a cell opens a quote and does not end by closing it on the same line. Arrow would guess."""
    ends = rf"\x{ord(delimiter):02x}\n"
    cell = rf'"([^"\n]|"")*"| *([^" {ends}][^{ends}]*)?'
    return not pc.match_substring_regex(text, rf"^(({cell})[{ends}])*$").as_py()


def _tab_rows(lines: _Lines, width: int) -> Iterator[Row]:
    """A quote mark is part of a term unless it wraps a whole cell, as Excel's do."""
    while lines.waiting:
        number, line = lines.waiting[0]
        if '"' in line:
            cells, taken = _quoted_cells(lines.peek(_MAX_CELL_LINES), width)
        else:
            cells, taken = line.rstrip("\n").split("\t"), 1
        for _ in range(taken):
            lines.waiting.popleft()
        yield number, cells


def _quoted_cells(lines: list[str], width: int) -> tuple[list[str], int]:
    """The cells of the row that starts on the first line, and how many lines it takes."""
    reader = csv.reader(lines, delimiter="\t", strict=True)
    with contextlib.suppress(csv.Error):
        cells = next(reader)
        # Two stray quote marks must not swallow the whole rows between them.
        spanned = [line.count("\t") + 1 for line in lines[: reader.line_num]]
        is_all_quoted = not _QUOTED.sub("", "".join(lines[: reader.line_num])).strip("\t\n")
        if len(spanned) == 1 or (len(cells) == width and (min(spanned) < width or is_all_quoted)):
            return cells, len(spanned)
    cells = lines[0].rstrip("\n").split("\t")
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells], 1


def _csv_rows(source: str, lines: _Lines, delimiter: str) -> Iterator[Row]:
    space_after_quote = re.compile(rf'(?<!")" +(?={re.escape(delimiter)}|$)')
    trimmed = (space_after_quote.sub('"', line) if '" ' in line else line for line in lines)
    # Strict, so that an unclosed quote is an error and not a cell that holds the next rows.
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    while lines.waiting:
        number = lines.waiting[0][0]
        try:
            yield number, next(reader)
        except csv.Error as error:
            raise InputError(
                f"{source}, line {number}: a quoted cell is not closed properly ({error}). "
                'In CSV, a quote mark inside a cell is written as "".'
            ) from None


def _with_as_many_words(source: str, rows: Iterator[Row]) -> Iterator[Row]:
    usual = 0
    for number, cells in rows:
        words = sum(map(bool, cells))
        usual = usual or words
        if words and words != usual:
            raise InputError(
                f"{source}, line {number}: has {words} words where the rows above have {usual}. "
                "Separate the cells with tabs, or quote a term that holds a space."
            )
        yield number, cells

"""A list of terms: one on each line, or one column of a table."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import IO

import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.pairs import names
from spherere.storage.pairs.checks import refuse_first, term_problems
from spherere.storage.pairs.delimiters import best_delimiter, usual_width
from spherere.storage.pairs.files import PairFile
from spherere.storage.pairs.formats import contents_of, is_parquet
from spherere.storage.pairs.grids import (
    HEAD_ROWS,
    TITLE_ROWS,
    Contents,
    Row,
    column,
    filled_columns,
    peek,
    refuse_long_rows,
    without_blank_rows,
)
from spherere.storage.pairs.header import header_in_doubt
from spherere.storage.pairs.parquet import open_parquet, parquet_grids
from spherere.storage.pairs.spreadsheet import FORMULA_GUARD, as_typed
from spherere.storage.pairs.streams import read_each
from spherere.storage.settings import Input
from spherere.storage.terms import normalise

# `word` and `concept` are not among these, since a list may well start with them.
_HEADER = re.compile(r"terms?|(word|concept|keyword)s|new[ _]?(term|word|concept|keyword)s?", re.IGNORECASE)


def read_terms(files: Sequence[PairFile], settings: Input) -> list[str]:
    """The distinct terms, each as it was first spelled."""
    terms: dict[str, str] = {}
    for file in files:
        for term in _terms(file, settings):
            terms.setdefault(normalise(term, settings), term)
    return list(terms.values())


def check_term_list(file: PairFile, settings: Input) -> None:
    with closing(_terms(file, settings)) as terms:
        if next(terms, None) is None:
            raise InputError(f"{file}: is empty, it holds no terms.")


def _terms(file: PairFile, settings: Input) -> Generator[str, None, None]:
    return read_each(file.location, partial(_read, settings))


def _read(settings: Input, source: str, stream: IO[bytes]) -> Iterator[str]:
    if is_parquet(stream):
        file = open_parquet(source, stream)
        contents = Contents(parquet_grids(file, HEAD_ROWS), file.schema_arrow.names)
    else:
        contents = contents_of(source, stream, settings, _named_column_in, partial(_delimiter, source))
    head, grids = peek(without_blank_rows(source, contents.grids))
    if not head:
        return
    header_line, header = (0, contents.names) if contents.names else _header(source, head, settings)
    place = _place(source, header, [cells for line, cells in head if line > header_line])
    for grid in grids:
        grid = grid.filter(pc.greater(grid["line"], header_line))
        refuse_long_rows(source, grid, max(len(header), place + 1), "Quote a term that holds the delimiter.")
        terms = as_typed(column(grid, place), FORMULA_GUARD) if contents.is_text else column(grid, place)
        refuse_first(source, grid["line"], list(term_problems(terms, "term", settings)))
        yield from filter(None, terms.to_pylist())


def _delimiter(source: str, head: list[str]) -> str:
    """A comma is part of its term, except in a .csv file that has several columns."""
    if ".csv" not in source.rsplit("/", 1)[-1].lower():
        return "\t"
    delimiter = best_delimiter(head)
    for line in head[:TITLE_ROWS]:
        cells = [cell.strip(' \n"') for cell in line.split(delimiter)]
        if len(cells) == 1 and _HEADER.fullmatch(cells[0]):
            return "\t"
        if len(cells) > 1 and _named_column_in(cells):
            return delimiter
    return delimiter if usual_width(head, delimiter)[0] > 0.5 else "\t"


def _named_column_in(cells: Sequence[str]) -> list[int]:
    """The columns that a header would give to the terms: those with a usual name, if there are any."""
    usual = [at for at, cell in enumerate(cells) if _HEADER.fullmatch(cell)]
    return usual or [
        at for at, cell in enumerate(cells) if names.names_terms(cell) and not names.names_ids(cell)
    ]


def _header(source: str, head: list[Row], settings: Input) -> Row:
    """The header's line and cells; line 0 if there is none."""
    if settings.header is False:
        return 0, []
    if len(filled_columns(cells for _, cells in head)) > 1:
        most = 0
        for line, cells in head[:TITLE_ROWS]:
            count = sum(map(bool, cells))
            if count > most and _named_column_in(cells):  # only a title stands above
                return line, cells
            most = max(most, count)
        return 0, []
    first = "".join(head[0][1])
    if settings.header or _HEADER.fullmatch(first):
        return head[0]
    if len(head) > 1 and (names.names_terms(first) or names.plain(first) in ("name", "label", "preflabel")):
        raise header_in_doubt(source, head[0], "term")
    return 0, []


def _place(source: str, header: list[str], body: list[list[str]]) -> int:
    """The column of the terms."""
    if named := _named_column_in(header):
        return named[0]
    ids = [
        at
        for at, name in enumerate(header)
        if len(header) > 1 and (names.names_ids(name) or names.is_unnamed(name))
    ]
    used = filled_columns(body)
    if len(used) > 1 and len(used := [at for at in used if at not in ids]) != 1:
        raise InputError(f"{source}: has several columns. Head the one that holds the terms with `term`.")
    return min(used, default=0)

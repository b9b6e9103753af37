"""A list of terms: one on each line, or one column of a table, which may have definitions too."""

import itertools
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
from spherere.storage.pairs.formats import table_contents
from spherere.storage.pairs.grids import (
    NOT_TEXT,
    TITLE_ROWS,
    Row,
    column,
    filled_columns,
    peek,
    refuse_long_rows,
    without_blank_rows,
)
from spherere.storage.pairs.header import header_in_doubt
from spherere.storage.pairs.spreadsheet import FORMULA_GUARD, as_typed
from spherere.storage.pairs.streams import read_each
from spherere.storage.settings import Input
from spherere.storage.terms import normalise

# `word` and `concept` are not among these, since a list may well start with them.
_HEADER = re.compile(r"terms?|(word|concept|keyword)s|new[ _]?(term|word|concept|keyword)s?", re.IGNORECASE)
_DEFINITION = ("definition", "définition", "definición", "def", "glos", "meaning", "description", "scopenote")
_NAME_WORDS = 3


def read_terms(files: Sequence[PairFile], settings: Input) -> dict[str, str]:
    """The distinct terms, each as it was first spelled, with its first definition or ""."""
    spellings: dict[str, str] = {}
    terms: dict[str, str] = {}
    for file in files:
        for term, definition in _terms(file, settings):
            spelling = spellings.setdefault(normalise(term, settings), term)
            terms[spelling] = terms.get(spelling) or definition
    return terms


def read_definitions(files: Sequence[PairFile], settings: Input) -> dict[str, str]:
    """The first definition of each term, by its normal form. A key may be an id, so also as it is spelled."""
    as_spelled: dict[str, str] = {}
    # The options that describe a layout are meant for the vocabulary and the terms.
    own = Input(encoding=settings.encoding, uris="text")
    for file in files:
        rows = [row for row in read_each(file.location, partial(_read, own, True)) if row[1]]
        if not rows:
            raise InputError(f"{file}: holds no definitions. It needs two columns, `term` and `definition`.")
        for term, definition in rows:
            as_spelled.setdefault(term, definition)
    return {normalise(term, settings): text for term, text in reversed(as_spelled.items())} | as_spelled


def check_term_list(file: PairFile, settings: Input) -> None:
    with closing(_terms(file, settings)) as terms:
        if next(terms, None) is None:
            raise InputError(f"{file}: is empty, it holds no terms.")


def _terms(file: PairFile, settings: Input) -> Generator[tuple[str, str]]:
    return read_each(file.location, partial(_read, settings, False))


def _read(settings: Input, are_defined: bool, source: str, stream: IO[bytes]) -> Iterator[tuple[str, str]]:
    """Terms and definitions. If they `are_defined`, two columns need no header."""
    tests = [_defining_column_in, _named_column_in] if are_defined else [_named_column_in]
    contents = table_contents(source, stream, settings, tests, partial(_delimiter, source, are_defined))
    head, grids = peek(without_blank_rows(source, contents.grids))
    if not head:
        return
    header_line, header = (
        (0, contents.names) if contents.names else _header(source, head, settings, are_defined)
    )
    body = [cells for line, cells in head if line > header_line]
    defining = _defining_column_in(header)
    if are_defined and not defining and len(used := filled_columns(body)) == 2:
        defining = [at for at in used if at not in _named_column_in(header)[:1]][-1:]
    place = _place(source, header, body, defining)
    for grid in grids:
        grid = grid.filter(pc.greater(grid["line"], header_line))
        width = max(len(header), max([place, *defining]) + 1)
        refuse_long_rows(source, grid, width, "Quote a cell that holds the delimiter.")
        terms = as_typed(column(grid, place), FORMULA_GUARD) if contents.is_text else column(grid, place)
        refuse_first(source, grid["line"], list(term_problems(terms, "term", settings)))
        texts = as_typed(column(grid, defining[0] if defining else -1), FORMULA_GUARD).to_pylist()
        rows = zip(terms.to_pylist(), texts, strict=True)
        yield from ((term, "" if text == NOT_TEXT else text) for term, text in rows if term)


def _delimiter(source: str, are_defined: bool, head: list[str]) -> str:
    """A comma is part of its term, except in a .csv file that has several columns."""
    # Definitions are full of commas and semicolons, so a header or a tab counts for more than those.
    for line, delimiter in itertools.product(head[:TITLE_ROWS], "\t;,|"):
        if _defining_column_in(cells := line.split(delimiter)) and (are_defined or _named_column_in(cells)):
            return delimiter
    if are_defined:
        return "\t" if 2 * sum("\t" in line for line in head) >= len(head) else best_delimiter(head)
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


def _defining_column_in(cells: Sequence[str]) -> list[int]:
    """The column that a header would give to the definitions, if any. A row that holds prose is no header."""
    plain = [names.plain(cell).removeprefix("skos").removesuffix("s") for cell in cells]
    found = [plain.index(name) for name in _DEFINITION if name in plain][:1]
    is_prose = len(cells) == 2 and any(len(cell.split()) > _NAME_WORDS for cell in cells)
    return found if sum(map(bool, plain)) > 1 and not is_prose else []


def _named_column_in(cells: Sequence[str]) -> list[int]:
    """The columns that a header would give to the terms: those with a usual name, if there are any."""
    usual = [at for at, cell in enumerate(cells) if _HEADER.fullmatch(cell)]
    return usual or [
        at for at, cell in enumerate(cells) if names.names_terms(cell) and not names.names_ids(cell)
    ]


def _is_header(cells: Sequence[str], are_defined: bool) -> bool:
    """`word` beside its definition is no header."""
    is_named = all(map(names.names_a_column, filter(None, cells))) if are_defined else _named_column_in(cells)
    return bool(is_named or _defining_column_in(cells))


def _header(source: str, head: list[Row], settings: Input, are_defined: bool) -> Row:
    """The header's line and cells; line 0 if there is none."""
    if settings.header is False:
        return 0, []
    if len(filled_columns(cells for _, cells in head)) > 1:
        most = 0
        for line, cells in head[:TITLE_ROWS]:
            count = sum(map(bool, cells))
            if count > most and _is_header(cells, are_defined):  # only a title stands above
                return line, cells
            most = max(most, count)
        return 0, []
    first = "".join(head[0][1])
    if settings.header or _HEADER.fullmatch(first):
        return head[0]
    if len(head) > 1 and (names.names_terms(first) or names.plain(first) in ("name", "label", "preflabel")):
        raise header_in_doubt(source, head[0], "term")
    return 0, []


def _place(source: str, header: list[str], body: list[list[str]], defining: list[int]) -> int:
    """The column of the terms."""
    if named := _named_column_in(header):
        return named[0]
    ids = [
        at
        for at, name in enumerate(header)
        if len(header) > 1 and (names.names_ids(name) or names.is_unnamed(name))
    ]
    used = [at for at in filled_columns(body) if at not in defining]
    if len(used) > 1 and len(used := [at for at in used if at not in ids]) != 1:
        raise InputError(f"{source}: has several columns. Head the one that holds the terms with `term`.")
    return min(used, default=0)

"""A list of terms: one on each line, or one column of a table."""

import itertools
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq

from spherere.config import Input
from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs.files import PairFile
from spherere.storage.pairs.formats import cell_text
from spherere.storage.pairs.layout import HEAD_ROWS, Row, filled_width
from spherere.storage.pairs.reader import checked, file_rows, opened
from spherere.storage.terms import normalise

_HEADER = re.compile(r"(new[ _]?)?(term|word|concept|keyword)s?", re.IGNORECASE)


def read_terms(files: Sequence[PairFile], settings: Input) -> list[str]:
    """The distinct terms, each as it was first spelled."""
    terms: dict[str, str] = {}
    for file in files:
        lines, cells = [], []
        for line, cell in _column(file.location, settings):
            lines.append(line)
            cells.append(cell)
        column = pa.array(cells, pa.string())
        for term in checked(file, pa.table({"line": lines, "subject": column, "object": column}), False)[
            "subject"
        ].to_pylist():
            terms.setdefault(normalise(term, settings), term)
    return list(terms.values())


def check_term_list(file: PairFile, settings: Input) -> None:
    with closing(_column(file.location, settings)) as column:
        if next(column, None) is None:
            raise InputError(f"{file}: is empty, it holds no terms.")


def _column(location: Location, settings: Input) -> Generator[tuple[int, str], None, None]:
    with opened(location) as stream:
        # In a plain list a comma is part of its term.
        plain = (
            settings
            if ".csv" in location.name.lower() or settings.delimiter
            else settings.model_copy(update={"delimiter": "\t"})
        )
        rows: Iterator[Row] | None = file_rows(
            location, stream, plain, lambda cells: any(map(_HEADER.fullmatch, cells))
        )
        if rows is None:
            table = pq.read_table(stream)
            values = (list(map(cell_text, row.values())) for row in table.to_pylist())
            rows = enumerate(itertools.chain([table.column_names if table.num_columns > 1 else []], values))
        filled = (row for row in rows if "".join(row[1]).strip())
        head = list(itertools.islice(filled, HEAD_ROWS))
        start, column = _place(location, head, settings)
        yield from (
            (line, cells[column])
            for line, cells in itertools.chain(head[start:], filled)
            if "".join(cells[column : column + 1]).strip()
        )


def _place(location: Location, head: list[Row], settings: Input) -> tuple[int, int]:
    """The first row of terms, and their column."""
    wide = max((filled_width(cells) for _, cells in head), default=0) > 1
    for row, (_, cells) in enumerate(head[: 20 if wide else 1] if settings.header is not False else []):
        if named := [at for at, cell in enumerate(cells) if _HEADER.fullmatch(cell.strip())]:
            return row + 1, named[0]
    if wide:
        raise InputError(f"{location}: has several columns. Head the one that holds the terms with `term`.")
    return int(bool(settings.header)), 0

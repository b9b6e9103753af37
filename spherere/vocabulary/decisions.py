"""The rows of review sheets that a person has decided."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.checks import decided_rows, role_cells, typed_cells
from spherere.storage.pairs.delimiters import pair_delimiter
from spherere.storage.pairs.formats import table_contents
from spherere.storage.pairs.grids import (
    TITLE_ROWS,
    Contents,
    peek,
    refuse_long_rows,
    without_blank_rows,
)
from spherere.storage.pairs.layout import Layout
from spherere.storage.pairs.marks import mark_of
from spherere.storage.pairs.names import column_roles
from spherere.storage.pairs.streams import read_each
from spherere.storage.settings import Input


class End(NamedTuple):
    """A row's subject or object."""

    label: str
    id: str | None = None  # empty for a new term; None if the sheet has no ids


@dataclass(frozen=True, eq=False)
class ReviewSheet:
    name: str
    terms: Mapping[str, str] = field(default_factory=dict)  # the new terms of all rows, with definitions


@dataclass(frozen=True)
class Decision:
    sheet: ReviewSheet
    line: int
    term: str  # empty if the sheet does not say which end is new
    subject: End
    relation: str
    object: End
    mark: str  # ACCEPT, REJECT, what may be a relation, or nothing beside a right parent
    right_parent: str = ""
    path: str = ""  # of the end that is not the term

    @property
    def place(self) -> str:
        return f"{self.sheet.name}, line {self.line}"

    @property
    def suggestion(self) -> tuple[str, str, str]:
        return self.subject.label, self.object.label, self.relation


def split_reviews(files: Sequence[PairFile], settings: Input) -> tuple[list[PairFile], list[PairFile]]:
    """The other files, and the review sheets."""
    reviews = [file for file in files if _settings_that_open(file, settings)]
    return [file for file in files if file not in reviews], reviews


def read_decisions(files: Sequence[PairFile], settings: Input) -> list[Decision]:
    """In the order of the files and their rows. A sheet may have none."""
    return [decision for file in files for decision in _decisions_of(file, settings)]


def _decisions_of(file: PairFile, settings: Input) -> Iterator[Decision]:
    fitting = _settings_that_open(file, settings) or settings
    return read_each(file.location, lambda source, stream: _read(source, stream, fitting))


def _settings_that_open(file: PairFile, settings: Input) -> Input | None:
    """--sheet, --delimiter and --encoding may be meant for the vocabulary alone."""

    def opens(tried: Input) -> bool:
        found = read_each(file.location, lambda source, stream: [_opened(source, stream, tried)])
        # A file that is no table at all is for another reader to explain.
        with suppress(InputError), closing(found):
            return next(found, None) is not None
        return False

    own = settings.model_copy(update=dict.fromkeys(("sheet", "delimiter", "encoding")))
    return next(filter(opens, [settings] if own == settings else [settings, own]), None)


def _is_header(cells: list[str]) -> bool:
    return "decision" in column_roles(cells)


def _opened(source: str, stream: IO[bytes], settings: Input) -> tuple[Layout, Contents] | None:
    contents = table_contents(source, stream, settings, [_is_header], pair_delimiter)
    filled = without_blank_rows(source, contents.grids)
    first = list(itertools.islice(filled, 1))
    head, _ = peek(iter([grid.slice(0, TITLE_ROWS) for grid in first]))
    for line, cells in [(0, contents.names)] if contents.names else head:
        if _is_header(cells):
            roles = column_roles(cells)
            layout = Layout(roles, cells, line + 1, len(cells), "relation" in roles)
            return layout, Contents(itertools.chain(first, filled), contents.names, contents.is_text)
    return None


def _read(source: str, stream: IO[bytes], settings: Input) -> Iterator[Decision]:
    if (found := _opened(source, stream, settings)) is None:
        raise InputError(
            f"{source}: is no review sheet, for no header names the columns subject, object and decision."
        )
    layout, contents = found
    if not (tables := [_body(source, grid, layout) for grid in contents.grids]):
        return
    cells = typed_cells(pa.concat_tables(tables), layout) if contents.is_text else pa.concat_tables(tables)
    sheet = ReviewSheet(source, _new_terms(cells))
    for row in decided_rows(source, cells, layout, settings).to_pylist():
        yield Decision(
            sheet,
            row["line"],
            row.get("new term", ""),
            End(row["subject"], row.get("subject id")),
            row["relation"],
            End(row["object"], row.get("object id")),
            mark_of(row["decision"]),
            row.get("right parent", ""),
            row.get("path", ""),
        )


def _body(source: str, grid: pa.Table, layout: Layout) -> pa.Table:
    header, grid = layout.header or [], grid.filter(pc.greater_equal(grid["line"], layout.first_line))
    refuse_long_rows(source, grid, len(header), "Quote a cell that holds the delimiter.")
    cells = role_cells(grid, layout)
    # Sheets that were joined repeat their header.
    subjects, marks = (
        pc.not_equal(cells[role], header[layout.roles[role]]) for role in ("subject", "decision")
    )
    return cells.filter(pc.or_(subjects, marks))


def _new_terms(cells: pa.Table) -> dict[str, str]:
    terms: dict[str, str] = {}
    for row in cells.select(
        [name for name in ("new term", "definition") if name in cells.schema.names]
    ).to_pylist():
        if term := row.get("new term"):
            terms[term] = terms.get(term) or row.get("definition", "")
    return terms

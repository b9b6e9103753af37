"""Tells a vocabulary's table from a sheet of pairs, by its first rows. In doubt, it is a sheet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.pairs import names
from spherere.storage.pairs.checks import refuse_first, term_problems
from spherere.storage.pairs.columns import are_relations
from spherere.storage.pairs.delimiters import best_delimiter, pair_delimiter, usual_width
from spherere.storage.pairs.grids import TITLE_ROWS, Row, cells_at, column, refuse_long_rows, rows_of
from spherere.storage.pairs.spreadsheet import FORMULA_GUARD, as_typed
from spherere.storage.settings import Input
from spherere.storage.vocabularies.columns import Cells, Columns
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.levels import LevelTable, named_levels, unnamed_levels
from spherere.storage.vocabularies.parents import ParentTable, named_parents, unnamed_parents
from spherere.storage.vocabularies.path_lists import (
    PathTable,
    is_comment,
    named_paths,
    separator_of,
    unnamed_paths,
)

Kind = ParentTable | LevelTable | PathTable

_SAMPLED_ROWS = 1000
_ANY_TEXT = Input(uris="text")


@dataclass(frozen=True)
class Table:
    kind: Kind
    header: list[str]
    first_line: int

    def read(self, source: str, grids: Iterator[pa.Table]) -> Vocabulary:
        vocabulary = self.kind.read(source, self._rows(source, grids))
        if not vocabulary.concepts:
            raise InputError(f"{source}: has a header, and no concepts under it.")
        return vocabulary

    def _rows(self, source: str, grids: Iterator[pa.Table]) -> Iterator[Row]:
        for grid in grids:
            grid = grid.filter(pc.greater_equal(grid["line"], self.first_line))
            if width := len(self.header) or self.kind.width:
                refuse_long_rows(source, grid, width, "Quote a cell that holds the delimiter.")
            for at in self.kind.label_columns:
                refuse_first(source, grid["line"], list(term_problems(column(grid, at), "label", _ANY_TEXT)))
            typed = [as_typed(cells, FORMULA_GUARD) for cells in grid.columns[1:]]
            rows = rows_of(pa.table([grid["line"], *typed], grid.column_names))
            header = list(filter(None, self.header))  # joined exports repeat it
            yield from (row for row in rows if list(filter(None, row[1])) not in ([], header))


def table_delimiter(head: list[str]) -> str:
    """The commas in a list of paths are part of its labels, as in `Food, Beverages & Tobacco > Tea`."""
    lines = [line for line in head if not is_comment([line.strip()])]
    listed = {line.rstrip() for line in lines} - {""}
    if 2 * sum(line.rpartition("\t")[0] in listed for line in listed) > len(listed):
        return "\t"  # rows of levels are as long as their paths, so a comma might fit better
    if not separator_of(lines) or are_relations([re.split(r"[,;|\s]", line.strip())[-1] for line in lines]):
        return pair_delimiter(head)
    for delimiter in "\t;,|":
        if delimiter in lines[0] and is_table_header(
            [cell.strip(' "\n') for cell in lines[0].split(delimiter)]
        ):
            return delimiter
    tight = [re.sub(r'(?<=[^\d"])[,;] (?!")', " ", line) for line in lines]
    delimiter = best_delimiter(tight)
    return delimiter if usual_width(tight, delimiter)[0] > 0.7 else "\t"


def is_table_header(cells: list[str]) -> bool:
    columns = Columns.named(cells)
    return bool((columns.of("id") and columns.of("parent")) or columns.of("path") or columns.of("level")[1:])


def find_table(head: list[Row], settings: Input, keys: list[str] | None) -> Table | None:
    """`keys` are the columns' names, where the format keeps them apart from the rows."""
    head = [row for row in head if not is_comment(row[1])]
    rows = [cells for _, cells in head]
    if keys:
        kind = _named(keys, rows, settings)
        return Table(kind, keys, 1) if kind else None
    least = 1
    for place, (line, cells) in enumerate(head[: 0 if settings.header is False else TITLE_ROWS]):
        if (count := sum(map(bool, cells))) >= least:  # only a title stands above a header
            if names.column_roles(cells):
                return None
            if kind := _named(cells, rows[place + 1 :], settings):
                return Table(kind, cells, line + 1)
            least = count + (count > 1)
    skipped = int(bool(settings.header))
    body = rows[skipped : skipped + _SAMPLED_ROWS]
    for find in (unnamed_parents, unnamed_paths, unnamed_levels) if body else ():
        if found := find(body):
            kind, above = found
            return Table(kind, [], head[skipped + (0 if settings.header is False else above)][0])
    return None


def _named(header: list[str], body: Cells, settings: Input) -> Kind | None:
    columns = Columns.named(header)
    if not any(role for role, _ in columns.roles) or names.column_roles(header):
        return None
    relation = names.relation_column(header)
    if relation is not None and (
        are_relations(cells_at(body, relation))
        or names.plain(header[relation]) not in ("label", "class", "type")
    ):
        return None
    may_be_pairs = bool(settings.relation) or (relation is not None and not columns.is_first_label(relation))
    finders = (named_parents, named_paths, named_levels)
    return next(filter(None, (find(columns, body, may_be_pairs) for find in finders)), None)

"""Tells a vocabulary's table from a sheet of pairs, by its first rows. In doubt, it is a sheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from spherere.storage.pairs import names
from spherere.storage.pairs.checks import refuse_first, term_problems
from spherere.storage.pairs.columns import are_codes, are_numbers, are_relations
from spherere.storage.pairs.delimiters import best_delimiter, pair_delimiter, usual_width
from spherere.storage.pairs.grids import (
    TITLE_ROWS,
    Row,
    cells_at,
    column,
    filled_columns,
    refuse_long_rows,
    rows_of,
)
from spherere.storage.pairs.spreadsheet import FORMULA_GUARD, as_typed
from spherere.storage.settings import Input
from spherere.storage.vocabularies.columns import Columns, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.levels import LEADING_ID, SPACED, TIGHT, LevelTable, PathTable, is_comment
from spherere.storage.vocabularies.parents import ParentTable, parent_ids

Kind = ParentTable | LevelTable | PathTable
Cells = list[list[str]]

_PATH_SHARE = 0.3  # of the rows; the others are top concepts
_SAMPLED_ROWS = 200
_ANY_TEXT = Input(uris="text")


@dataclass(frozen=True)
class Table:
    kind: Kind
    header: list[str]
    first_line: int

    def read(self, source: str, grids: Iterator[pa.Table]) -> Vocabulary:
        return self.kind.read(source, self._rows(source, grids))

    def _rows(self, source: str, grids: Iterator[pa.Table]) -> Iterator[Row]:
        for grid in grids:
            grid = grid.filter(pc.greater_equal(grid["line"], self.first_line))
            if self.header:
                refuse_long_rows(source, grid, len(self.header), "Quote a cell that holds the delimiter.")
            for at in self._label_columns():
                refuse_first(source, grid["line"], list(term_problems(column(grid, at), "label", _ANY_TEXT)))
            typed = [as_typed(cells, FORMULA_GUARD) for cells in grid.columns[1:]]
            rows = rows_of(pa.table([grid["line"], *typed], grid.column_names))
            yield from (row for row in rows if any(row[1]) and row[1] != self.header)

    def _label_columns(self) -> Sequence[int]:
        if isinstance(self.kind, ParentTable):
            return [at for at, _ in self.kind.labels]
        return self.kind.levels if isinstance(self.kind, LevelTable) else ()


def table_delimiter(head: list[str]) -> str:
    """The commas in a list of paths are part of its labels, as in `Food, Beverages & Tobacco > Tea`."""
    if _separator(head) is None:
        return pair_delimiter(head)
    lines = [line for line in head if not is_comment([line.strip()])]
    if are_relations([re.split(r"[,;|\s]", line.strip())[-1] for line in lines]):
        return pair_delimiter(head)
    tight = [re.sub(r'(?<=[^\d"])[,;] (?!")', " ", line) for line in lines]
    delimiter = best_delimiter(tight)
    return delimiter if usual_width(tight, delimiter)[0] > 0.7 else "\t"


def is_table_header(cells: list[str]) -> bool:
    columns = Columns.named(cells)
    return bool((columns.of("id") and columns.of("parent")) or columns.of("path") or columns.of("level")[1:])


def find_table(head: list[Row], settings: Input, keys: list[str] | None) -> Table | None:
    """`keys` are the columns' names, where the format keeps them apart from the rows."""
    rows = [cells for _, cells in head]
    if keys:
        kind = _named(keys, rows, settings)
        return Table(kind, keys, 1) if kind else None
    if settings.header is not False:
        most = 0
        for place, (line, cells) in enumerate(head[:TITLE_ROWS]):
            if (count := sum(map(bool, cells))) >= most and not is_comment(cells):  # only a title is above
                if kind := _named(cells, rows[place + 1 :], settings):
                    return Table(kind, cells, line + 1)
                if names.column_roles(cells):
                    return None
                most = count + (count > 1)
    head = head[bool(settings.header) :]
    kind = _unnamed([cells for _, cells in head[:_SAMPLED_ROWS] if not is_comment(cells)])
    return Table(kind, [], next(line for line, cells in head if not is_comment(cells))) if kind else None


def _named(header: list[str], body: Cells, settings: Input) -> Kind | None:
    columns = Columns.named(header)
    if not body or not any(role for role, _ in columns.roles):
        return None
    relation = names.relation_column(header)
    if relation is not None and are_relations(cells_at(body, relation)):
        return None
    if table := _of_parents(header, columns, body):
        return table
    if names.column_roles(header):
        return None
    id_ = next(iter(columns.of("id")), None)
    for at in (*columns.of("path"), *columns.of("level"), *columns.of("label")):
        is_alone = at in columns.of("path") or all(
            role or not name for (role, _), name in zip(columns.roles, header, strict=True)
        )
        if is_alone and (paths := _of_paths(columns, id_, at, cells_at(body, at))):
            return paths
    # Numbers are a level's code, or an `order` that sorts the rows.
    levels = [at for at in columns.of("level") if not are_numbers(cells_at(body, at))]
    may_be_pairs = len(levels) == 2 and (settings.relation or relation not in (None, *levels))
    if len(levels) > 1 and not may_be_pairs:
        numbers = {at: re.findall(r"\d+", header[at]) for at in levels}
        if all(numbers.values()):
            levels.sort(key=lambda at: int(numbers[at][0]))
        return LevelTable(columns, id_, levels)
    return None


def _of_parents(header: list[str], columns: Columns, body: Cells) -> ParentTable | None:
    labels = columns.of("label") or columns.of("level")[:1] or columns.of("definition")[:1]
    if not (labels and columns.of("parent")):
        return None

    def found(id_: int, parent: int) -> int:
        ids = set(cells_at(body, id_))
        return sum(each in ids for text in cells_at(body, parent) for each in parent_ids(text, ids))

    def looks_like_ids(parent: int) -> bool:
        cells = cells_at(body, parent)
        return (
            not cells
            or are_numbers(cells)
            or bool(re.search(r"(id|code|uri)s?$", names.plain(header[parent])))
        )

    choices = [(id_, parent) for id_ in columns.of("id") for parent in columns.of("parent")]
    best = max(choices, key=lambda choice: found(*choice), default=None)
    if best is None or not (found(*best) or looks_like_ids(best[1])):
        # A label serves as an id, where the table says more of a concept than a pair could.
        says_more = any(columns.of(role) for role in ("others", "definition", "deprecated"))
        has_tops = len(cells_at(body, columns.of("parent")[0])) < len(body)
        if not ((says_more or has_tops) and found(labels[0], columns.of("parent")[0])):
            return None
        best = labels[0], columns.of("parent")[0]
    by_language = {columns.roles[at][1]: at for at in reversed(labels)}
    named = sorted((at, language) for language, at in by_language.items())
    roles = [("", "") if at in labels else role for at, role in enumerate(columns.roles)]
    return ParentTable(Columns(roles), best[0], [best[1]], named)


def _of_paths(columns: Columns, id_: int | None, at: int, cells: list[str]) -> PathTable | None:
    if (separator := _separator(cells)) is None:
        return None
    return PathTable(columns, id_, at, separator, id_ is None and all(map(LEADING_ID.fullmatch, cells)))


def _separator(texts: list[str]) -> re.Pattern[str] | None:
    enough = max(_PATH_SHARE * len(texts), 1)
    if sum(bool(SPACED.search(text)) for text in texts) >= enough:
        return SPACED
    return TIGHT if sum("<" not in text and bool(TIGHT.search(text)) for text in texts) >= enough else None


def _unnamed(body: Cells) -> Kind | None:
    used = filled_columns(body)
    if not used:
        return None
    first = cells_at(body, used[0])
    id_ = (
        used.pop(0)
        if used[1:] and len(first) == len(body) and (are_numbers(first) or are_codes(first))
        else None
    )
    if len(used) == 1:
        return _of_paths(Columns(), id_, used[0], cells_at(body, used[0]))
    rows = [tuple(cell(cells, at) for at in used) for cells in body]
    return LevelTable(Columns(), id_, used) if _is_outline(rows) or _lists_every_level(rows) else None


def _is_outline(rows: list[tuple[str, ...]]) -> bool:
    """One label on a row, set in by its depth."""
    alone = all(sum(map(bool, row)) == 1 for row in rows)
    return alone and bool(rows[0][0]) and sum(not row[0] for row in rows) > _PATH_SHARE * len(rows)


def _lists_every_level(rows: list[tuple[str, ...]]) -> bool:
    """Whether a row's parent has a row too, which no sheet of pairs has."""
    paths = {tuple(filter(None, row)) for row in rows}
    lower = [path for path in paths if len(path) > 1]
    return len(lower) > 1 and sum(path[:-1] in paths for path in lower) > 0.8 * len(lower)

"""A table with a column for each level of the hierarchy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs.columns import are_numbers
from spherere.storage.pairs.grids import Row, cells_at, filled_columns
from spherere.storage.vocabularies.columns import Cells, Columns, are_ids, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.drafts import tidy
from spherere.storage.vocabularies.paths import PathRow, path_vocabulary

_MOST = 0.8


@dataclass(frozen=True)
class LevelTable:
    columns: Columns
    id: int | None
    label_columns: Sequence[int]  # from the top down
    width = None  # deeper levels may first show far down

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        return path_vocabulary(source, self._paths(source, rows), self.columns)

    def _paths(self, source: str, rows: Iterable[Row]) -> Iterator[PathRow]:
        """Blanks to the left stand for the row above, as in an outline or under merged cells."""
        above: list[str] = []
        for line, cells in rows:
            labels = [tidy(cell(cells, at)) for at in self._levels(cells)]
            if not (filled := [depth for depth, label in enumerate(labels) if label]):
                raise InputError(f"{source}, line {line}: the row has no label at any level.")
            if filled[0] and not any(above[: filled[0]]):
                raise InputError(f"{source}, line {line}: {labels[filled[0]]!r} has no level above it.")
            above = (above + [""] * filled[0])[: filled[0]] + labels[filled[0] :]
            yield PathRow(line, list(filter(None, above)), cell(cells, self.id), cells)

    def _levels(self, cells: Sequence[str]) -> Sequence[int]:
        if self.columns.roles:
            return self.label_columns
        return [at for at in range(self.label_columns[0], len(cells)) if at != self.id]


def named_levels(columns: Columns, body: Cells, may_be_pairs: bool) -> LevelTable | None:
    # Numbers are a level's code, or an `order` that sorts the rows.
    levels = [at for at in columns.of("level") if not are_numbers(cells_at(body, at))]
    leaves = columns.of("label")[:1]
    if len(levels) < 2 or (len(levels) == 2 and (may_be_pairs or not columns.only_describe(levels + leaves))):
        return None
    numbers = {at: re.findall(r"\d+", columns.header[at]) for at in levels}
    if all(numbers.values()):
        levels.sort(key=lambda at: int(numbers[at][0]))
    for leaf in leaves:  # a column of names repeats the deepest level, or is one more
        if 2 * sum(cell(cells, leaf) in (cell(cells, at) for at in levels) for cells in body) < len(body):
            levels.append(leaf)
    return LevelTable(columns, columns.first("id"), levels)


def unnamed_levels(body: Cells) -> tuple[LevelTable, int] | None:
    """Where the rows themselves show the levels. With the number of rows above them: a title or a header."""
    used = filled_columns(body)
    id_ = next((at for at in (used[0], used[-1]) if _holds_ids(body[1:], at, is_last=at != used[0])), None)
    if len(levels := [at for at in used if at != id_]) < 2:
        return None
    rows = [tuple(cell(cells, at) for at in levels) for cells in body]
    paths = [tuple(filter(None, row)) for row in rows]
    listed = set(paths)
    lower = [path for path in listed if len(path) > 1]
    if len(lower) > 1 and sum(path[:-1] in listed for path in lower) >= _MOST * (len(lower) - 1) + 0.5:
        return LevelTable(Columns(), id_, levels), _heading_rows(paths, listed)
    wide = [place for place, path in enumerate(paths) if len(path) != 1]
    above = wide[-1] + 1 if wide else 0
    is_outline = len(wide) < 2 and above < 3 and sum(not row[0] for row in rows) > len(rows) / 3
    return (
        (LevelTable(Columns(), id_, levels), above)
        if is_outline and rows[above:] and rows[above][0]
        else None
    )


def _holds_ids(body: Cells, at: int, *, is_last: bool) -> bool:
    """The last column is no level if it is filled even where the one before it is not."""
    cells = [cell(cells, at) for cells in body]
    if is_last:
        return all(cells) and len(cells_at(body, at - 1)) < len(body) and len(set(cells)) > _MOST * len(cells)
    return all(cells) and are_ids(cells) and len(set(cells)) > _MOST * len(cells)


def _heading_rows(paths: Sequence[tuple[str, ...]], listed: set[tuple[str, ...]]) -> int:
    """A header is the first row of several cells, and unlike the others it has no parent's row."""
    first = next(place for place, path in enumerate(paths) if len(path) > 1)
    is_header = paths[first][:-1] not in listed and sum(path[:1] == paths[first][:1] for path in listed) == 1
    return first + 1 if is_header else 0

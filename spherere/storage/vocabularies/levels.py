"""The rows of a table as paths: a column for each level, or `A > B > C` in one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs.grids import Row
from spherere.storage.vocabularies.columns import Columns, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.paths import PathRow, path_vocabulary

SPACED = re.compile(r"\s[>›»]\s")
TIGHT = re.compile(r"(?<![-=])[>›»]")
# Google's `1 - Animals` and Shopify's `gid://shopify/TaxonomyCategory/ap : Animals`.
LEADING_ID = re.compile(r"(\d+(?= +-)|\S+(?= +:)) +[-:] +(.+)", re.DOTALL)


@dataclass(frozen=True)
class LevelTable:
    columns: Columns
    id: int | None
    levels: Sequence[int]

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        return path_vocabulary(source, self._paths(source, rows), self.columns)

    def _paths(self, source: str, rows: Iterable[Row]) -> Iterator[PathRow]:
        """Blanks to the left stand for the row above, as in an outline or under merged cells."""
        above: list[str] = []
        for line, cells in rows:
            labels = [" ".join(cell(cells, at).split()) for at in self.levels]
            if not (filled := [depth for depth, label in enumerate(labels) if label]):
                raise InputError(f"{source}, line {line}: the row has no label at any level.")
            if filled[0] and not any(above[: filled[0]]):
                raise InputError(f"{source}, line {line}: {labels[filled[0]]!r} has no level above it.")
            above = above[: filled[0]] + labels[filled[0] :]
            yield PathRow(line, list(filter(None, above)), cell(cells, self.id), cells)


@dataclass(frozen=True)
class PathTable:
    columns: Columns
    id: int | None
    path: int
    separator: re.Pattern[str]
    has_leading_ids: bool

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        return path_vocabulary(source, self._paths(source, rows), self.columns)

    def _paths(self, source: str, rows: Iterable[Row]) -> Iterator[PathRow]:
        for line, cells in rows:
            id_, path = cell(cells, self.id), cell(cells, self.path)
            if is_comment(cells):
                continue
            if self.has_leading_ids and (led := LEADING_ID.fullmatch(path)):
                id_, path = led.groups()
            labels = [" ".join(label.split()) for label in self.separator.split(f" {path} ")]
            if not all(labels):
                raise InputError(f"{source}, line {line}: the path {path[:200]!r} has an empty step.")
            yield PathRow(line, labels, id_, cells)


def is_comment(cells: Sequence[str]) -> bool:
    return cell(cells, 0).startswith("# ") or list(filter(None, cells)) == ["#"]

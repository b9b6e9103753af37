"""Paths written out in one column, as `A > B > C`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs.grids import Row, cells_at, filled_columns
from spherere.storage.pairs.names import names_a_column
from spherere.storage.vocabularies.columns import Cells, Columns, are_ids, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.drafts import tidy
from spherere.storage.vocabularies.paths import PathRow, path_vocabulary

_SPACED = re.compile(r"\s(?:>>?|[›»→]|->)\s")
_TIGHT = re.compile(r"(?<![-=])[>›»]")
# Google's `1 - Animals` and Shopify's `gid://shopify/TaxonomyCategory/ap : Animals`.
_LEADING_ID = re.compile(r"(\d+(?=\s+[-–—])|\S+(?=\s+:))\s+[-–—:]\s+(.+)", re.DOTALL)
_PATH_SHARE = 0.25  # of the rows; the others are top concepts


@dataclass(frozen=True)
class PathTable:
    columns: Columns
    id: int | None
    path: int
    separator: re.Pattern[str]
    has_leading_ids: bool = False
    leaf: int | None = None  # a column of labels, if each path stops at its concept's parent

    @property
    def label_columns(self) -> Sequence[int]:
        return () if self.leaf is None else [self.leaf]

    @property
    def width(self) -> int:
        return max(self.path, self.id or 0) + 1

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        return path_vocabulary(source, self._paths(source, rows), self.columns)

    def _paths(self, source: str, rows: Iterable[Row]) -> Iterator[PathRow]:
        for line, cells in rows:
            if is_comment(cells):
                continue
            id_, path, leaf = (cell(cells, at) for at in (self.id, self.path, self.leaf))
            if self.has_leading_ids and (led := _LEADING_ID.fullmatch(path)):
                id_, path = led.groups()
            steps = (self.separator.split(f" {path} ") if path else []) + ([leaf] if leaf else [])
            labels = list(map(tidy, steps))
            if not labels or not all(labels):
                raise InputError(f"{source}, line {line}: the path {path[:200]!r} has an empty step.")
            yield PathRow(line, labels, id_, cells)


def is_comment(cells: Sequence[str]) -> bool:
    """A header may start with `# ` too, but has other cells."""
    filled = list(filter(None, cells))
    return cell(cells, 0)[:2].strip() == "#" and (len(filled) == 1 or ":" in filled[0])


def separator_of(texts: Sequence[str]) -> re.Pattern[str] | None:
    enough = max(_PATH_SHARE * len(texts), 1)
    if sum(bool(_SPACED.search(text)) for text in texts) >= enough:
        return _SPACED
    return _TIGHT if sum("<" not in text and bool(_TIGHT.search(text)) for text in texts) >= enough else None


def named_paths(columns: Columns, body: Cells, may_be_pairs: bool) -> PathTable | None:
    for at in (*columns.of("path"), *columns.of("level"), *columns.of("label")):
        is_named_so = at in columns.of("path") and not may_be_pairs
        if not (is_named_so or columns.only_describe([at])) or not (
            separator := separator_of(cells_at(body, at))
        ):
            continue
        leaf = next((label for label in columns.of("label") if label != at), None)
        if 2 * sum(cell(cells, at).endswith(cell(cells, leaf)) for cells in body) > len(body):
            leaf = None
        id_ = columns.first("id")
        is_led = id_ is None and all(map(_LEADING_ID.fullmatch, cells_at(body, at)))
        return PathTable(columns, id_, at, separator, is_led, leaf)
    return None


def unnamed_paths(body: Cells) -> tuple[PathTable, int] | None:
    """With the number of rows above the first path."""
    *ids, at = filled_columns(body)
    paths = cells_at(body, at)
    if len(ids) > 1 or not (separator := separator_of(paths)):
        return None
    first = next(place for place, cells in enumerate(body) if separator.search(cell(cells, at)))
    if ids:
        above = next(
            place for place, cells in enumerate(body) if place == first or are_ids(cells_at([cells], ids[0]))
        )
        is_table = are_ids([cell(cells, ids[0]) for cells in body[above:]])
        return (PathTable(Columns(), ids[0], at, separator), above) if is_table else None
    if all(map(_LEADING_ID.fullmatch, paths[first:])):
        above = next(place for place, path in enumerate(paths) if _LEADING_ID.fullmatch(path))
        return PathTable(Columns(), None, at, separator, has_leading_ids=True), above
    is_header = names_a_column(paths[0]) and not any(path.startswith(paths[0]) for path in paths[1:])
    return PathTable(Columns(), None, at, separator), int(is_header)

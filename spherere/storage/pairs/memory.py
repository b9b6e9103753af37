"""Pairs that a Python caller holds, under the same rules as pairs in files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from spherere.errors import InputError
from spherere.storage.pairs.checks import checked, role_cells
from spherere.storage.pairs.columns import doubt_about
from spherere.storage.pairs.grids import HEAD_ROWS, cell_text, cells_at, column_text, grid_of, rows_of
from spherere.storage.pairs.header import is_header, may_be_header
from spherere.storage.pairs.layout import ROLES, Layout, named_layout
from spherere.storage.settings import Input

# Rows of (subject, object) or (subject, object, relation); or a pandas or Arrow table.
PairsLike = Iterable[Sequence[str]] | pa.Table

_NAME = "pairs in memory"
_OPTION = re.compile(r"--(columns|header|relation|delimiter|encoding|sheet|uris)\b(?: (?!if )([\w,-]+))?")


def is_paths(source: Any) -> bool:
    paths = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(path, str | os.PathLike) for path in paths)


@contextmanager
def naming_settings() -> Iterator[None]:
    """A Python caller has no options, so a refusal names the settings that they stand for."""

    def setting(option: re.Match[str]) -> str:
        return f'settings={{"input.{option[1]}": "{option[2]}"}}' if option[2] else f"input.{option[1]}"

    try:
        yield
    except InputError as error:
        raise InputError(_OPTION.sub(setting, str(error))) from None


@naming_settings()
def as_table(pairs: Any, settings: Input, *, labelled: bool, head: pa.Table | None = None) -> pa.Table:
    """line, subject, object and relation, as `read_batches` gives them.

    If `pairs` is a part of a table, that table's `head` tells the layout, so that all parts are read alike.
    """
    if isinstance(pairs, pa.Table | pa.RecordBatch) or hasattr(pairs, "itertuples"):
        grid, layout = _from_table(pairs, pairs if head is None else head, settings)
    else:
        grid, layout = _from_rows(list(pairs), settings, labelled)
    return checked(_NAME, role_cells(grid, layout), layout, settings, labelled=labelled)


def _from_table(pairs: Any, head: Any, settings: Input) -> tuple[pa.Table, Layout]:
    is_pandas = hasattr(pairs, "itertuples")
    header = list(map(str, pairs.columns if is_pandas else pairs.column_names))

    def grid(table: Any, rows: int, places: Iterable[int]) -> pa.Table:
        columns = (
            (at, _texts(table.iloc[:rows, at]) if is_pandas else column_text(table.column(at)[:rows]))
            for at in places
            if at < len(header)
        )
        return grid_of(pa.arange(1, min(rows, len(table)) + 1), columns)

    layout = named_layout(_NAME, rows_of(grid(head, HEAD_ROWS, range(len(header)))), settings, header)
    return grid(pairs, len(pairs), layout.roles.values()), layout


def _from_rows(rows: list[Any], settings: Input, labelled: bool) -> tuple[pa.Table, Layout]:
    """Rows are always in the usual order, and none is dropped: answers must line up with them."""
    for row in rows:
        if (
            not isinstance(row, Sized)
            or isinstance(row, str | bytes | Mapping | Set)
            or len(row) not in (2, 3)
        ):
            raise InputError(
                f"{_NAME}: {row!r} is not (subject, object) or (subject, object, relation). "
                "Pass a list of those."
            )
    columns = ((at, _texts(row[at] if at < len(row) else None for row in rows)) for at in range(3))
    grid = grid_of(pa.arange(1, len(rows) + 1), columns)
    head = [cells for _, cells in rows_of(grid.slice(0, HEAD_ROWS))]
    roles, has_labels = {role: at for at, role in enumerate(ROLES)}, bool(cells_at(head, 2))
    if has_labels:
        _refuse_doubtful_rows(head, labelled and settings.header is not False)
    return grid, Layout(roles, None, 1, None, has_labels)


def _refuse_doubtful_rows(head: list[list[str]], header_matters: bool) -> None:
    first, *below = head
    if header_matters and (is_header(first, below, Input()) or may_be_header(first, below, Input())):
        raise InputError(
            f"{_NAME}, line 1: {tuple(first)} may be a header. "
            "Leave it out, or use --header no if it is a pair."
        )
    if doubt := doubt_about(head, range(3)):
        raise InputError(
            f"{_NAME}: {doubt.cause}. Pass rows of (subject, object) or (subject, object, relation), "
            "or a table whose columns have those names."
        )


def _texts(values: Iterable[Any]) -> pa.Array:
    try:
        return pa.array([cell_text(value) for value in values], pa.string())
    except UnicodeEncodeError as error:
        raise InputError(f"{_NAME}: {error.object!r} is not Unicode text.") from None

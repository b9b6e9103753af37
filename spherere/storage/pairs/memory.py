"""Pairs that a Python caller holds, under the same rules as pairs in files."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from spherere.config import Input
from spherere.errors import InputError
from spherere.storage.pairs.formats import cell_text
from spherere.storage.pairs.reader import checked, head_cells, named_columns

# Rows of (subject, object) or (subject, object, relation); or a pandas or Arrow table.
PairsLike = Iterable[Sequence[str]] | pa.Table

_NAME = "pairs in memory"


def is_paths(source: Any) -> bool:
    paths = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def as_table(pairs: Any, settings: Input, *, labelled: bool) -> pa.Table:
    """line, subject, object and relation, as `read_batches` gives them."""
    if isinstance(pairs, pa.Table | pa.RecordBatch):
        columns = named_columns(_NAME, pairs.column_names, head_cells(pairs), settings)
        cells = {role: pairs.column(at).cast(pa.string()).fill_null("") for role, at in columns.items()}
    elif hasattr(pairs, "iloc"):
        head = [list(map(str, row)) for row in pairs.head(50).itertuples(index=False)]
        columns = named_columns(_NAME, list(map(str, pairs.columns)), head, settings)
        cells = {
            role: _texts(pairs.iloc[:, at].astype(object).where(pairs.iloc[:, at].notna(), None))
            for role, at in columns.items()
        }
    else:
        rows = list(pairs)
        if wrong := [row for row in rows if isinstance(row, str | dict) or len(row) not in (2, 3)]:
            raise InputError(
                f"{_NAME}: {wrong[0]!r} is not (subject, object) or (subject, object, relation). "
                "Pass a list of those."
            )
        cells = {
            role: _texts(row[at] if at < len(row) else None for row in rows)
            for at, role in enumerate(("subject", "object", "relation"))
        }
    return checked(_NAME, pa.table({"line": pa.arange(1, len(cells["subject"]) + 1), **cells}), labelled)


def _texts(values: Iterable[Any]) -> pa.Array:
    return pa.array([cell_text(value) for value in values], pa.string())

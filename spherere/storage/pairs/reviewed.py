"""A review sheet's decided rows as labelled pairs.

What only the other labelled pairs can tell is left as a provisional label, for `storage.reviews` to settle.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from spherere.errors import InputError
from spherere.storage.pairs.marks import ACCEPT, REJECT, mark_of, several_parents, steps_of, usual_meaning

REJECTED = "\x00rejected"  # a reviewer's "no", which training reads as the unrelated label
PROVISIONAL = "\x00review "
WRITTEN = f"{PROVISIONAL}wrote "  # leads a decision that may be a relation, or a slip
UNDER = f"{PROVISIONAL}under"  # the subject goes under the object, however the hierarchy is worded
UNCHECKED = f"{PROVISIONAL}unchecked "  # leads the label of a pair whose object the sheet does not know

_PAIRS = pa.schema(
    {"line": pa.int64(), "subject": pa.string(), "object": pa.string(), "relation": pa.string()}
)

Pair = tuple[str, str, str]


def reviewed_pairs(source: str, decided: pa.Table, every_row: pa.Table) -> pa.Table:
    """A rejection is of one relation, so a pair that has another is not unrelated."""
    names, relations = _names(every_row), set(every_row["relation"].unique().to_pylist())
    rows = decided.to_pylist()
    _refuse_contradictions(source, rows)
    pairs = [(row["line"], *pair) for row in rows for pair in _pairs_of(row, names, relations)]
    related = {frozenset(pair[1:3]) for pair in pairs if pair[3] != REJECTED}
    kept = (pair for pair in pairs if pair[3] != REJECTED or frozenset(pair[1:3]) not in related)
    return pa.Table.from_pylist([dict(zip(_PAIRS.names, pair, strict=True)) for pair in kept], _PAIRS)


def _names(cells: pa.Table) -> dict[str, str]:
    """The sheet's labels, by themselves and by their ids."""
    columns = {
        "subject id": "subject",
        "object id": "object",
        **{name: name for name in ("subject", "object", "new term")},
    }
    return {
        name: label
        for named, labelled in columns.items()
        if named in cells.column_names
        for name, label in zip(cells[named].to_pylist(), cells[labelled].to_pylist(), strict=True)
    }


def _refuse_contradictions(source: str, rows: list[dict[str, Any]]) -> None:
    marked: dict[tuple[str, ...], tuple[str, int]] = {}
    for row in rows:
        if (mark := mark_of(row["decision"])) in (ACCEPT, REJECT) and not row.get("right parent"):
            said = tuple(
                row.get(name, "") for name in ("subject", "relation", "object", "subject id", "object id")
            )
            earlier, line = marked.setdefault(said, (mark, row["line"]))
            if earlier != mark:
                raise contradiction(f"{source}, line {row['line']}", (said[0], said[2], said[1]), line)


def contradiction(place: str, pair: Pair, line: int) -> InputError:
    return InputError(
        f"{place}: {pair[0]!r} {pair[2]} {pair[1]!r} is both accepted and rejected, here and on line {line}. "
        "Keep one."
    )


def _pairs_of(row: Mapping[str, Any], names: Mapping[str, str], relations: set[str]) -> Iterator[Pair]:
    mark, cell = mark_of(row["decision"]), row.get("right parent")
    label = {ACCEPT: row["relation"], REJECT: REJECTED, "": ""}.get(mark)
    if label is None:
        label = mark if mark in relations or usual_meaning(mark) else WRITTEN + mark
        label = REJECTED if usual_meaning(mark) == "none" else label
    if not cell:
        yield row["subject"], row["object"], label
        return
    # A row that the right parent replaces teaches nothing: it may be true, and only less apt.
    if label and usual_meaning(label) not in ("below", "above", "label"):
        yield from [(row["subject"], row["object"], label)] if row["subject"] and row["object"] else []
    relation = mark if usual_meaning(mark) == "label" else UNDER
    for name in [cell] if cell in names else several_parents(cell) or [cell]:
        parent = names.get(name) or steps_of(name)[-1]
        yield (
            row.get("new term") or row["subject"],
            parent,
            relation if parent in names else UNCHECKED + relation,
        )

"""From the cells of a grid to pairs that can be trusted."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.pairs.grids import NOT_TEXT, column
from spherere.storage.pairs.layout import ROLES, Layout
from spherere.storage.pairs.limits import MAX_TERM
from spherere.storage.pairs.marks import ACCEPT, mark_of
from spherere.storage.pairs.names import plain
from spherere.storage.pairs.reviewed import PROVISIONAL, reviewed_pairs
from spherere.storage.pairs.reviewed import REJECTED as REJECTED
from spherere.storage.pairs.spreadsheet import GUARD, as_typed
from spherere.storage.settings import Input
from spherere.storage.uris import are_opaque

_SUGGESTIONS = ["subject", "object", "relation", "confidence"]
_NO_OBJECT = (
    ". Cells are separated by tabs, commas, semicolons or bars, or by spaces if every row has as many "
    "words. Name anything else with --delimiter"
)
_NO_LABELS = (
    ". If every row has the same relation, name it, as in --relation hypernym. "
    "If a column holds it, say which with --columns"
)

Problem = tuple[int, str]  # a row, and what is wrong with it


def role_cells(grid: pa.Table, layout: Layout) -> pa.Table:
    """`line`, and a column for each role."""
    places = dict.fromkeys(ROLES, -1) | layout.roles
    return pa.table({"line": grid["line"], **{role: column(grid, at) for role, at in places.items()}})


def checked(
    source: str, cells: pa.Table, layout: Layout, settings: Input, *, labelled: bool, is_text: bool = False
) -> pa.Table:
    """line, subject, object and relation, which is null where a row has none."""
    if is_text:
        cells = typed_cells(cells, layout)
    if labelled and "decision" in layout.roles:
        cells = reviewed_pairs(source, decided_rows(source, cells, layout, settings), cells)
    relation = cells["relation"]
    if not labelled and "decision" in layout.roles:  # a suggestion is no truth to score against
        is_accepted = [mark_of(cell) == ACCEPT for cell in cells["decision"].to_pylist()]
        relation = pc.if_else(pa.array(is_accepted, pa.bool_()), relation, "")
    # Pairs to classify get no such label, or they would be scored against it.
    default = settings.relation if labelled and not layout.has_labels else None
    relation = pc.if_else(pc.equal(relation, ""), pa.scalar(default, pa.string()), relation)
    has_objects = pc.any(pc.not_equal(cells["object"], "")).as_py()
    problems = [
        *_missing(pc.equal(cells["subject"], ""), "subject"),
        *_missing(pc.equal(cells["object"], ""), "object", _NO_OBJECT if is_text and not has_objects else ""),
        *term_problems(cells["subject"], "subject", settings),
        *term_problems(cells["object"], "object", settings),
    ]
    if labelled:
        problems += _missing(relation.is_null(), "relation", "" if layout.has_labels else _NO_LABELS)
        problems += _text_problems(relation, "relation")
    refuse_first(source, cells["line"], problems)
    return cells.select(["line", "subject", "object"]).append_column("relation", relation)


def typed_cells(cells: pa.Table, layout: Layout) -> pa.Table:
    """A text file's cells as they were typed."""
    is_ours = "decision" in layout.roles or list(map(plain, layout.header or []))[:4] == _SUGGESTIONS
    typed = [as_typed(text, GUARD if is_ours else None) for text in cells.columns[1:]]
    return pa.table([cells["line"], *typed], cells.column_names)


def decided_rows(source: str, cells: pa.Table, layout: Layout, settings: Input) -> pa.Table:
    """The rows of a review sheet that have a mark or a right parent, each with a whole suggestion.

    A row that only gives a new term its right parent needs no suggestion.
    """
    answers = [role for role in ("decision", "right parent") if role in layout.roles]
    cells = cells.filter(pc.not_equal(pc.binary_join_element_wise(*cells.select(answers).columns, ""), ""))
    if settings.relation and "relation" not in layout.roles:
        cells = cells.drop_columns("relation").append_column(
            "relation", pa.repeat(settings.relation, len(cells))
        )
    problems = [problem for role in (*ROLES, "decision") for problem in _text_problems(cells[role], role)]
    is_placing = pa.repeat(False, len(cells))
    if {"new term", "right parent"} <= layout.roles.keys():
        is_placing = pc.and_(pc.not_equal(cells["new term"], ""), pc.not_equal(cells["right parent"], ""))
    for role in ROLES[:2]:
        problems += _missing(pc.and_not(pc.equal(cells[role], ""), is_placing), role)
    refuse_first(source, cells["line"], problems)
    return cells


def refuse_first(source: str, lines: pa.ChunkedArray, problems: list[Problem]) -> None:
    if problems:
        row, cause = min(problems, key=lambda problem: problem[0])
        raise InputError(f"{source}, line {lines[row]}: {cause}.")


def term_problems(terms: pa.ChunkedArray, role: str, settings: Input) -> Iterator[Problem]:
    yield from _text_problems(terms, role)
    may_be_uris = settings.uris == "words" and pc.any(pc.match_substring(terms, ":")).as_py()
    if may_be_uris and (row := pc.index(are_opaque(terms), True).as_py()) >= 0:
        yield (
            row,
            f"the {role} {terms[row].as_py()[:MAX_TERM]!r} is a URI that ends in an id, not in words. Put "
            "its label in its place, or use --uris text with vectors that are keyed by URI",
        )


def _text_problems(cells: pa.ChunkedArray, role: str) -> Iterator[Problem]:
    yield from _first(
        pc.greater(pc.utf8_length(cells), MAX_TERM), f"the {role} is over {MAX_TERM} characters long"
    )
    is_reviewers = pc.or_(pc.equal(cells, REJECTED), pc.starts_with(cells, PROVISIONAL))
    yield from _first(
        pc.and_not(pc.starts_with(cells, NOT_TEXT), is_reviewers),
        f"the {role} is a date, a list or another value that is not text",
    )


def _missing(wrong: pa.ChunkedArray, role: str, hint: str = "") -> Iterator[Problem]:
    return _first(
        wrong, f"the row is short, it has no {role}{hint or ' (a blank, NaN or an error such as #N/A)'}"
    )


def _first(wrong: pa.ChunkedArray, cause: str) -> Iterator[Problem]:
    if pc.any(wrong).as_py():
        yield pc.index(wrong, True).as_py(), cause

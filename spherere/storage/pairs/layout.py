"""Which columns hold the subject, the object and the relation."""

from collections import Counter
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs import names
from spherere.storage.pairs.columns import (
    are_codes,
    are_numbers,
    are_relations,
    columns_option,
    refuse_doubtful_columns,
)
from spherere.storage.pairs.grids import Row, cells_at, filled_columns, filled_width
from spherere.storage.pairs.header import find_header
from spherere.storage.settings import Input

ROLES = ("subject", "object", "relation")


@dataclass(frozen=True)
class Layout:
    roles: dict[str, int]  # subject and object; perhaps relation; a review sheet's own columns
    header: list[str] | None
    first_line: int  # the pairs start here
    width: int | None  # a filled cell past this is an error
    has_labels: bool


def find_layout(source: str, head: list[Row], settings: Input, header: list[str] | None = None) -> Layout:
    """Read the layout off the first filled rows. `header` is given where the format names its columns."""
    first_line = 1
    if header is None and (place := find_header(source, head, settings)) is not None:
        header, first_line, head = head[place][1], head[place][0] + 1, head[place + 1 :]
    body = [cells for _, cells in head if cells != header]
    roles, width = _roles(source, header, body, settings)
    has_labels = "relation" in roles and bool(cells_at(body, roles["relation"]))
    return Layout(roles, header, first_line, width, has_labels)


def named_layout(source: str, head: list[Row], settings: Input, header: list[str]) -> Layout:
    """For a table, whose columns all have names."""
    if len(header) > 1:
        layout = find_layout(source, head, settings, header)
        if max(layout.roles["subject"], layout.roles["object"]) < len(header):
            return layout
    raise InputError(f"{source}: has columns {header}, and needs a subject and an object.")


def _roles(
    source: str, header: list[str] | None, body: list[list[str]], settings: Input
) -> tuple[dict[str, int], int | None]:
    """The roles, and the width of a row."""
    if settings.columns:
        return _as_told(settings.columns, header or [], body), None
    if header is None:
        return _by_place(source, body)
    roles = names.column_roles(header) or _by_place_under(source, header, body)
    rest = set(filled_columns([header])) - set(roles.values())
    if (
        "relation" not in roles
        and len(labels := [at for at in rest if are_relations(cells_at(body, at))]) == 1
    ):
        roles["relation"] = labels[0]
    return roles, len(header)


def _as_told(columns: tuple[str, ...], header: list[str], body: list[list[str]]) -> dict[str, int]:
    widths = Counter(map(filled_width, body))
    places = list(columns)
    if "relation" in places and max(widths, default=0) == len(places) - 1:
        places.remove("relation")  # the same layout, unlabelled
    told = {role: at for at, role in enumerate(places) if role != "_"}
    # One setting serves every file of a job, those that we wrote too, so our own names come first.
    fits_rows = not widths or widths.most_common(1)[0][0] <= filled_width(header)
    if fits_rows and {"subject", "object"} <= set(map(names.plain, header)):
        named = names.column_roles(header)
        agree = all(named[role] == told[role] for role in ("subject", "object"))
        return told | named if agree else named
    return told


def _by_place(source: str, body: list[list[str]]) -> tuple[dict[str, int], int]:
    if len(used := filled_columns(body[:1])) > 3:
        raise _too_many_columns(source, len(used))
    margin = min(filled_columns(body), default=0)
    roles = {role: margin + at for at, role in enumerate(ROLES)}
    refuse_doubtful_columns(source, body, roles)
    return roles, margin + 3


def _by_place_under(source: str, header: list[str], body: list[list[str]]) -> dict[str, int]:
    """For a header that does not say which term is which. It may still name the relation, or ids."""
    used = filled_columns([header, *(cells[: len(header)] for cells in body[:1])])
    relation = names.relation_column(header) if len(used) > 2 else None
    if relation is not None and _is_a_term_after_all(header, body, used, relation):
        relation = None
    rest = [at for at in used if at != relation]
    if len(terms := [at for at in rest if not _holds_ids(header[at], cells_at(body, at))]) > 1:
        rest = terms
    if len(rest) + (relation is not None) > 3:
        raise _too_many_columns(source, len(used))
    places = rest if relation is None else [*rest, relation]
    places += range(len(header), len(header) + 3 - len(places))  # the columns that it lacks
    roles = dict(zip(ROLES, places, strict=True))
    if len(rest) == 3 and names.names_ids(header[rest[0]]):
        if_so = columns_option({"subject": rest[1], "object": rest[2]})
        raise InputError(
            f"{source}: column {header[rest[0]]!r} may hold ids. "
            f"Use {if_so} if so, or {columns_option(roles)} if it holds terms."
        )
    if len(rest) == 2 and relation is not None and len(terms) < 2:
        raise InputError(
            f"{source}: has columns {header}, of which one holds ids, and a pair needs two terms. "
            f"Use {columns_option(roles)} if it holds terms."
        )
    refuse_doubtful_columns(source, body, roles)
    return {role: at for role, at in roles.items() if role != "relation" or at in used}


def _is_a_term_after_all(header: list[str], body: list[list[str]], used: list[int], relation: int) -> bool:
    """In `id, label, class`, the label and the class are all that is left to be terms."""
    return sum(at != relation and not _holds_ids(header[at], cells_at(body, at)) for at in used) < 2 and (
        not are_relations(cells_at(body, relation))
    )


def _holds_ids(name: str, cells: list[str]) -> bool:
    return (names.names_ids(name) or names.is_unnamed(name)) and (are_numbers(cells) or are_codes(cells))


def _too_many_columns(source: str, count: int) -> InputError:
    return InputError(
        f"{source}: has {count} columns and no header that names the subject and the object. "
        "Say which are which, as in --columns _,subject,relation,object."
    )

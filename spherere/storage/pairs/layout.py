"""Which row is the header, and which columns hold the subject, the object and the relation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from spherere.config import Input
from spherere.errors import InputError

Row = tuple[int, list[str]]

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 20

# The usual names, best first.
_TERM_NAMES = [
    ("subject", "object"),
    *[(f"{stem}{first}", f"{stem}{second}")
      for stem in ("term", "word", "w", "concept", "entity", "lemma", "node", "e", "t")
      for first, second in ("12", "ab", "xy")],
    *[(f"{first}{stem}", f"{second}{stem}")
      for stem in ("", "term", "word")
      for first, second in (("subject", "object"), ("source", "target"), ("head", "tail"),
                            ("left", "right"), ("first", "second"), ("child", "parent"),
                            ("narrower", "broader"), ("from", "to"), ("start", "end"))],
    ("subj", "obj"), ("src", "dst"), ("hyponym", "hypernym"), ("term", "relatedterm"),
    ("concept", "relatum"), ("word", "relatum"), ("arg1", "arg2"), ("x", "y"),
]  # fmt: skip
_RELATION_NAMES = [
    "relation", "relationtype", "relationship", "rel", "predicate", "label", "class", "type", "gold",
]  # fmt: skip
_RELATION_WORDS = re.compile(
    r"(co)?hyp(er|o)(nymy?)?|(syn|ant)(onymy?)?|(mero|holo)(nymy?)?|isa|partof|haspart|hasa"
    r"|coord|sibl|random|unrelated|broader|narrower|related"
)


@dataclass(frozen=True)
class Layout:
    roles: dict[str, int]  # subject and object; perhaps relation; a review sheet's decision
    first_row: int  # of the head's rows, the first that holds a pair
    width: int | None  # a filled cell past this is an error


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def column_roles(cells: Sequence[str]) -> dict[str, int]:
    """The roles that a row names if it is a header, or nothing."""
    names = [_plain(cell) for cell in cells]
    for subject, object_ in _TERM_NAMES:
        if subject in names and object_ in names:
            roles = {"subject": names.index(subject), "object": names.index(object_)}
            if relation := next((name for name in _RELATION_NAMES if name in names), None):
                roles["relation"] = names.index(relation)
            if "decision" in names:
                roles["decision"] = names.index("decision")
            return roles
    return {}


def filled_width(cells: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def find_layout(location: object, head: list[Row], settings: Input, *, named: bool = False) -> Layout:
    """Read the layout off a file's first filled rows. With `named`, the first row is a header."""
    header = 0 if named else _header_row(head, settings)
    first_row = 0 if header is None else header + 1
    body = [cells for _, cells in head[first_row:]]
    width = max(map(filled_width, body[:1]), default=3)
    if header is not None:
        names = head[header][1]
        roles, width = column_roles(names), filled_width(names)
        own_names = {"subject", "object"} <= set(map(_plain, names))
        if roles and (own_names or not settings.columns):
            if "relation" not in roles and len(rest := _filled_columns([names]) - {*roles.values()}) == 1:
                column = rest.pop()
                if _looks_like_relations([cells[column] for cells in body if column < len(cells)]):
                    roles["relation"] = column
            return Layout(roles, first_row, max(width, len(names)))
    if settings.columns:
        columns = list(settings.columns)
        if "relation" in columns and max(map(filled_width, body), default=0) == len(columns) - 1:
            columns.remove("relation")  # the same layout, unlabelled
        return Layout({name: at for at, name in enumerate(columns) if name != "_"}, first_row, None)
    columns_used = sorted(_filled_columns(body[:1] if header is None else [head[header][1]]))
    if len(columns_used) > 3:
        raise InputError(
            f"{location}, line {head[header or 0][0]}: has {len(columns_used)} columns and no header "
            "that names the subject and the object. Say which are which, as in "
            "--columns _,subject,relation,object."
        )
    margin = min(_filled_columns(body), default=0)
    roles = {"subject": margin, "object": margin + 1, "relation": margin + 2}
    _refuse_misplaced_relation(location, [cells[margin:] for cells in body])
    return Layout(roles, first_row, margin + 3)


def _filled_columns(rows: list[list[str]]) -> set[int]:
    return {place for cells in rows for place, cell in enumerate(cells) if cell.strip()}


def _header_row(head: list[Row], settings: Input) -> int | None:
    """Terms such as 'parent' and 'child' are data too, so their place and company decide."""
    if settings.header is False:
        return None
    rows = [cells for _, cells in head]
    filled = [len(_filled_columns([cells])) for cells in rows]
    for place, cells in enumerate(rows[:_MAX_TITLE_ROWS]):
        roles = column_roles(cells)
        under_title = filled[place] > max(filled[:place], default=1)
        below = {(at, cell) for later in rows[place + 1 :] for at, cell in enumerate(later)}
        others = [(at, cell) for at, cell in enumerate(cells) if at not in roles.values() and cell]
        is_data = any(other in below or _RELATION_WORDS.fullmatch(_plain(other[1])) for other in others)
        if roles and ("relation" in roles or (under_title and not is_data)):
            return place
        last = filled_width(cells) - 1
        names_relation = last == 2 and _plain(cells[2]) in _RELATION_NAMES and (2, cells[2]) not in below
        if under_title and (names_relation or (settings.header and filled[place] >= filled[-1])):
            return place
    return 0 if settings.header else None


def _looks_like_relations(cells: list[str]) -> bool:
    return 2 * sum(bool(_RELATION_WORDS.fullmatch(_plain(cell))) for cell in cells) > len(cells)


def _refuse_misplaced_relation(location: object, body: list[list[str]]) -> None:
    rows = [cells[:3] for cells in body if filled_width(cells) >= 3]
    if not rows or _looks_like_relations([row[2] for row in rows]):
        return
    last = len({row[2] for row in rows})
    for column, layout in ((1, "subject,relation,object"), (0, "relation,subject,object")):
        cells = [row[column] for row in rows]
        if _looks_like_relations(cells) or (last > 2 * len(set(cells)) and last > max(len(rows) / 3, 5)):
            raise misplaced_relation(str(location), column, layout)


def misplaced_relation(file: str, column: int, layout: str) -> InputError:
    return InputError(
        f"{file}: column {column + 1} looks like the relation, and column 3 like a term. Use "
        f"--columns {layout} if so, or --columns subject,object,relation if not."
    )

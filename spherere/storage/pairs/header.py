"""Which row is the header. Terms such as `parent` and `child` are data too, so their company decides."""

import re
from collections.abc import Sequence

from spherere.errors import InputError
from spherere.storage.pairs import names
from spherere.storage.pairs.columns import are_numbers, are_relations, doubt_about, is_number, repeat
from spherere.storage.pairs.grids import TITLE_ROWS, Row, cells_at, filled_columns
from spherere.storage.settings import Input

_TRUTHS = {"true", "false", "yes", "no"}
_NUMBERING = re.compile(r"(.+?)[ _]?(1|A|_a)\t\1[ _]?(2|B|_b)")


def find_header(source: str, head: list[Row], settings: Input) -> int | None:
    """The header's place among the first filled rows. Any rows above it are a title."""
    if settings.header is False:
        return None
    rows = [cells for _, cells in head]
    filled = [sum(map(bool, cells)) for cells in rows[:TITLE_ROWS]]
    for place, count in enumerate(filled):
        under_title = count > max(filled[:place], default=1)
        if (under_title or _has_own_names(rows[place])) and is_header(
            rows[place], rows[place + 1 :], settings
        ):
            if under_title or settings.header:
                return place
            raise InputError(
                f"{source}, line {head[place][0]}: looks like a header, but the rows above it may be pairs. "
                "Use --header yes to skip them, or --header no to read every row as a pair."
            )
    first = next((place for place, count in enumerate(filled) if count > 1), 0)
    if settings.header:
        return first
    if may_be_header(rows[first], rows[first + 1 :], settings):
        raise header_in_doubt(source, head[first], "pair")
    return None


def header_in_doubt(source: str, row: Row, otherwise: str) -> InputError:
    shown = ", ".join(repr(cell[:40]) for cell in row[1][:6] if cell)
    return InputError(
        f"{source}, line {row[0]}: {shown} may be a header. "
        f"Use --header yes if it is, or --header no if it is a {otherwise}."
    )


def _has_own_names(cells: list[str]) -> bool:
    """Names that are a header wherever they stand."""
    roles = names.column_roles(cells)
    if not roles or "relation" in roles:
        return bool(roles)
    return names.plain(cells[roles["subject"]]) == "subject" or names.names_terms(cells[roles["subject"]])


def is_header(cells: list[str], below: list[list[str]], settings: Input) -> bool:
    """Whether a row is a header beyond doubt."""
    below = [row for row in below if row != cells]  # joined exports repeat their header
    if _has_label(cells, below, settings):
        return False
    filled = [cell for cell in cells if cell]
    all_names = all(map(names.names_a_column, filled))
    if roles := names.column_roles(cells):
        terms = [cells[at] for at in sorted((roles["subject"], roles["object"]))]
        if "relation" in roles or not names.is_ordinary_pair(*terms):
            return True
        return all_names and (len(filled) > 2 or _stands_out(cells, below))
    if len(filled) > 2 and (relation := names.relation_column(cells)) is not None:
        in_place = relation == _label_place(cells, settings) and not any(map(is_number, filled))
        may_be_label = cells[relation] in ("class", "type", "gold") and not any(
            map(names.names_terms, filled)
        )
        return all_names or (in_place and not may_be_label)
    # `word` and `term` may be synonyms, but `Term` and `Broader Term` are not.
    marked = len(filled) > 2 or any(len(names.words_of(cell)) > 1 for cell in filled)
    return all_names and any(map(names.names_terms, filled)) and (marked or _stands_out(cells, below))


def may_be_header(cells: list[str], below: list[list[str]], settings: Input) -> bool:
    below = [row for row in below if row != cells]
    if not below or _has_label(cells, below, settings):
        return False
    filled = [cell for cell in cells if cell]
    return bool(
        names.column_roles(cells)
        or all(map(names.names_a_column, filled))
        or any(map(names.names_terms, filled))
        or any(_NUMBERING.fullmatch("\t".join(filled[at : at + 2])) for at in range(len(filled)))
        or _stands_out(cells, below)
        or _heads_numbers(cells, below)
        or _has_lone_label(cells, below, settings)
    )


def _label_place(cells: Sequence[str], settings: Input) -> int | None:
    """Where the row's label would be, were it a pair."""
    if settings.columns:
        return settings.columns.index("relation") if "relation" in settings.columns else None
    places = filled_columns([cells])
    return places[2] if len(places) > 2 else None


def _has_label(cells: list[str], below: list[list[str]], settings: Input) -> bool:
    """Whether the row is labelled as those below it are, which makes it a pair."""
    roles = names.column_roles(cells)
    if "relation" in roles:
        places = [roles["relation"]]
    elif roles:
        places = [at for at in filled_columns([cells]) if at not in roles.values()]
    else:
        places = [at for at in filled_columns([cells]) if at == _label_place(cells, settings)]
    return any(_is_label(cells[at], cells_at(below, at)) for at in places)


def _is_label(cell: str, below: list[str]) -> bool:
    labels = set(map(str.casefold, below))
    if cell.casefold() in labels or not below:
        return bool(below) or names.is_relation(cell)
    if cell.casefold() not in _TRUTHS and (labels & {"true", "yes"} or are_numbers(below)):
        return False  # `is_hypernym` heads a column of yes and no
    return names.is_relation(cell) and (are_relations(below) or repeat(below))


def _has_lone_label(cells: list[str], below: list[list[str]], settings: Input) -> bool:
    """Whether a column of labels has a first cell that is on no other row."""
    places, label = filled_columns([cells]), _label_place(cells, settings)
    if label is not None and not settings.columns and doubt_about([cells, *below], places[:3]):
        label = None  # that column may hold terms, and the refusal for that says more
    terms = {cell for row in below for cell in row}
    if sum(cells[at] in terms for at in places) > 1:
        return False  # its terms are on other rows, so it is a pair with a rare label
    for at in places:
        labels = cells_at(below, at)
        all_lone = len(set(labels)) == len(labels)
        if all_lone or is_number(cells[at]) or _is_label(cells[at], labels):
            continue
        if are_relations(labels) or (at == label and repeat(labels)):
            return True
    return False


def _heads_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a column of ids or scores starts with a word, or with the gap that pandas leaves."""
    for at, cell in enumerate(cells):
        column = cells_at(below, at)
        if len(column) == len(below) > 1 and not is_number(cell) and all(map(is_number, column)):
            return True
    return False


def _stands_out(cells: list[str], below: list[list[str]]) -> bool:
    """Whether each cell is written unlike nearly all those under it, as capitals over lower case."""
    for at in filled_columns([cells]):
        styles = [_style(cell) for cell in cells_at(below, at)]
        if len(styles) < 2 or 50 * styles.count(_style(cells[at])) > len(styles):
            return False
    return True


def _style(cell: str) -> tuple[bool, ...]:
    is_latin = cell[0] < "\u0250"
    return cell[0].isupper(), cell[0].islower(), cell.isdigit(), is_latin, is_latin and len(cell) == 1

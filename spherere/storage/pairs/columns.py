"""What a column's cells show it to hold: ids, relations or terms."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs.grids import cells_at
from spherere.storage.pairs.names import is_relation

_NUMBER = re.compile(r"[-+#]?\d[\d.,]*([eE][-+]?\d+)?")
_HASH = re.compile(r"\{?(?=.*\d)[0-9a-fA-F-]{8,}\}?")  # UUIDs and dates too
_CODE = re.compile(r"(?=.*\d)[\w.:#/-]+", re.ASCII)


def _share(test: Callable[[str], object], cells: Sequence[str]) -> float:
    return sum(count for cell, count in Counter(cells).items() if test(cell)) / max(len(cells), 1)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _HASH.fullmatch(cell))


def are_numbers(cells: Sequence[str]) -> bool:
    return _share(is_number, cells) >= 0.8


def are_codes(cells: Sequence[str]) -> bool:
    """Such as P001 and row-17."""
    return _share(_CODE.fullmatch, cells) >= 0.8


def are_relations(cells: Sequence[str]) -> bool:
    return _share(is_relation, cells) > 0.5


def repeat(cells: Sequence[str]) -> bool:
    return len(cells) >= max(2 * len(set(cells)), 3)


def columns_option(roles: dict[str, int]) -> str:
    by_place = {at: role for role, at in roles.items()}
    return "--columns " + ",".join(by_place.get(at, "_") for at in range(max(by_place) + 1))


@dataclass(frozen=True)
class Doubt:
    cause: str
    if_so: dict[str, int]  # the roles, should the doubt be right


def doubt_about(body: list[list[str]], places: Sequence[int]) -> Doubt | None:
    """For columns taken by their order alone for subject, object and relation. The last may be empty."""
    columns = [cells_at(body, at) for at in places]
    if are_relations(columns[2]):
        return None
    # Of two columns that might be the relation, the one with usual labels, or with fewer, is the likelier.
    suspects = sorted((1, 0), key=lambda at: (not are_relations(columns[at]), len(set(columns[at]))))
    for at in suspects:
        if _are_ids(columns[at], columns[1 - at], columns[2]):
            roles = {"subject": places[1 - at], "object": places[2]}
            return Doubt(f"column {places[at] + 1} looks like ids or row numbers", roles)
    for at in suspects:
        if _are_labels(columns[at], columns[1 - at], columns[2]):
            roles = {"subject": places[1 - at], "object": places[2], "relation": places[at]}
            return Doubt(f"column {places[at] + 1} looks like the relation", roles)
    return None


def refuse_doubtful_columns(source: str, body: list[list[str]], roles: dict[str, int]) -> None:
    if not (doubt := doubt_about(body, list(roles.values()))):
        return
    if cells_at(body, roles["relation"]):
        remedy = f"Use {columns_option(doubt.if_so)} if so, or {columns_option(roles)}"
    else:
        remedy = f"A pair needs two terms. Use {columns_option({role: roles[role] for role in doubt.if_so})}"
    raise InputError(f"{source}: {doubt.cause}. {remedy} if it holds terms.")


def _are_ids(suspect: list[str], other: list[str], third: list[str]) -> bool:
    if are_numbers(suspect):
        return not are_numbers(other) and (bool(third) or len(suspect) > 2)
    distinct = len(set(suspect)) == len(suspect) > 1
    return bool(third) and distinct and are_codes(suspect) and not (are_codes(other) or are_codes(third))


def _are_labels(suspect: list[str], other: list[str], third: list[str]) -> bool:
    """Labels are fewer than terms, and unlike terms they stay in their own column."""
    if not third or are_numbers(third):
        return False
    if are_relations(suspect):
        return True
    suspects, others, thirds = set(suspect), set(other), set(third)
    shared = len(thirds & others)
    if shared > 1 and 4 * shared >= len(thirds) and not suspects & others:
        return len(suspects) <= len(others | thirds) or repeat(suspect)
    # A few subjects, each with many objects, are ordinary while the third column repeats as labels do.
    margin = 2 if repeat(third) and len(others) > len(thirds) else 1
    return repeat(suspect) and margin * len(suspects) < len(thirds)

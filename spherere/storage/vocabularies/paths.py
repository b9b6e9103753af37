"""Paths from the top down, as concepts. Without ids, a label in several places may be one concept or more."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from spherere.errors import InputError, counted
from spherere.storage.vocabularies.columns import Columns
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.drafts import Draft

_CATCH_ALL = re.compile(
    r"others?|misc(ellaneous|\.)?|general|various|unknown|unspecified|uncategori[sz]ed|all|accessories|parts"
    r"|sonstiges?|allgemein(es)?|zubehör|autres?|divers|otr[oa]s|outr[oa]s|altr[oi]|overige?",
    re.IGNORECASE,
)
_ALIKE_SHARE = 0.9  # of the repeated branches, for a file to be a polyhierarchy
_ALIKE_FOR_LEAVES = 5  # so many show that a repeated leaf is one concept too

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PathRow:
    line: int
    labels: Sequence[str]
    id: str  # of the last of them, or empty
    cells: Sequence[str]


@dataclass(eq=False, slots=True)
class _Place:
    label: str
    parent: _Place | None
    children: dict[str, _Place] = field(default_factory=dict)
    rows: list[PathRow] = field(default_factory=list)


def path_vocabulary(source: str, rows: Iterable[PathRow], columns: Columns) -> Vocabulary:
    places = _places(rows)
    given = {place: row.id for place in places for row in place.rows[::-1] if row.id}
    _refuse_shared_ids(source, given)
    ids = _ids(places, given, {} if given else _copies(source, places))
    draft = Draft()
    for place in places:
        concept = draft.concept(ids[place])
        concept.prefer(place.label)
        for row in place.rows:
            columns.describe(concept, row.cells)
        if place.parent:
            draft.broader.append((ids[place], ids[place.parent]))
    return draft.finished(source, has_ids=bool(given))


def _places(rows: Iterable[PathRow]) -> list[_Place]:
    """Parents come before their children."""
    places: list[_Place] = []
    tops: dict[str, _Place] = {}
    for row in rows:
        parent, siblings = None, tops
        for depth, label in enumerate(row.labels, 1):
            if label not in siblings or (depth == len(row.labels) and _has_other_id(siblings[label], row)):
                siblings[label] = _Place(label, parent)
                places.append(siblings[label])
            parent, siblings = siblings[label], siblings[label].children
        if parent:
            parent.rows.append(row)
    return places


def _has_other_id(place: _Place, row: PathRow) -> bool:
    return bool(row.id and place.rows) and place.rows[0].id not in ("", row.id)


def _refuse_shared_ids(source: str, given: Mapping[_Place, str]) -> None:
    first: dict[str, _Place] = {}
    for place, id_ in given.items():
        if (other := first.setdefault(id_, place)).label != place.label:
            raise InputError(
                f"{source}, line {place.rows[0].line}: the id {id_} is that of {other.label!r} too, "
                f"on line {other.rows[0].line}."
            )


def _copies(source: str, places: Sequence[_Place]) -> dict[_Place, int]:
    """A number for each place that may repeat a concept; its copies have the same.

    A polyhierarchy is written out with a concept's whole branch under each of its parents, whereas
    homonyms have branches of their own. Leaves have none to compare, so they follow the file's habit.
    """
    shapes: dict[_Place, int] = {}
    numbers: dict[tuple[str, frozenset[int]], int] = {}
    by_label: dict[str, list[_Place]] = defaultdict(list)
    for place in reversed(places):
        shape = place.label, frozenset(shapes[child] for child in place.children.values())
        shapes[place] = numbers.setdefault(shape, len(numbers))
        if not _CATCH_ALL.fullmatch(place.label):
            by_label[place.label].append(place)
    repeated = [same for same in reversed(by_label.values()) if len(same) > 1]
    branches = [same for same in repeated if any(place.children for place in same)]
    alike = [same for same in branches if len({shapes[place] for place in same}) == 1]
    if len(alike) < _ALIKE_SHARE * len(branches):
        alike = []
    merged = repeated if len(alike) >= _ALIKE_FOR_LEAVES else alike
    for some, outcome in (merged, "one concept with several parents"), (repeated, "a concept in each place"):
        if some:
            count, example = counted(len(some), "label"), some[0][0].label
            log.info("%s: %s in several places, such as %r: each is %s", source, count, example, outcome)
            break
    return {place: shapes[place] for same in merged for place in same}


def _ids(
    places: Sequence[_Place], given: Mapping[_Place, str], copies: Mapping[_Place, int]
) -> dict[_Place, str]:
    """A concept without an id is known by its first path."""
    paths: dict[_Place, str] = {}
    first: dict[int, str] = {}
    for place in places:
        path = f"{paths[place.parent]} > {place.label}" if place.parent else place.label
        paths[place] = first.setdefault(copies[place], path) if place in copies else path
    return paths | dict(given)

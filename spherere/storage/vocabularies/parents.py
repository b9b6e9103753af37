"""A table with a row for each concept: its id, its label and its parents' ids."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from spherere.errors import InputError
from spherere.storage.pairs.columns import are_numbers, are_relations, repeat
from spherere.storage.pairs.grids import Row, cells_at, filled_columns
from spherere.storage.pairs.names import plain
from spherere.storage.vocabularies.columns import Cells, Columns, are_ids, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.drafts import Draft, tidy

_NO_PARENT = re.compile(r"|0|-1?|null|none|nan|n/?a|\\N|root|.*owl[#:]Thing", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"\d+\.0")


@dataclass(frozen=True)
class ParentTable:
    columns: Columns
    id: int
    parent: int
    labels: Sequence[tuple[int, str]]  # a column, and its language

    @property
    def label_columns(self) -> Sequence[int]:
        return [at for at, _ in self.labels]

    @property
    def width(self) -> int:
        return max(self.id, self.parent, *self.label_columns) + 1

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        draft, said = Draft(), []
        for line, cells in rows:
            if not (id_ := cell(cells, self.id)):
                raise InputError(f"{source}, line {line}: the row has no id.")
            concept = draft.concept(id_)
            for at, language in self.labels:
                label, before = tidy(cell(cells, at)), concept.preferred.get(language)
                if label and before not in (None, label):
                    raise InputError(f"{source}, line {line}: the id {id_} is that of {before!r} too.")
                concept.prefer(label, language)
            if not concept.preferred:
                raise InputError(f"{source}, line {line}: the row has no label.")
            self.columns.describe(concept, cells)
            said.append((line, id_, cell(cells, self.parent)))
        has_ids = self.id not in self.label_columns
        for line, id_, text in said:
            for parent in (
                parent_ids(text, draft.concepts) if has_ids else _parent_labels(text, draft.concepts)
            ):
                if not has_ids:
                    draft.concept(parent).prefer(parent, self.labels[0][1])
                elif parent not in draft.concepts and ":" not in parent:  # an IRI may be another ontology's
                    raise InputError(f"{source}, line {line}: no row has the parent's id, {parent[:200]}.")
                draft.broader.append((id_, parent))
        return draft.finished(source, has_ids=has_ids)


def _parent_labels(text: str, labels: Collection[str]) -> list[str]:
    parts = [text] if text in labels else map(str.strip, re.split(r"[|;\n]", text))
    return [part for part in parts if part in labels or not _NO_PARENT.fullmatch(part)]


def parent_ids(text: str, ids: Collection[str]) -> list[str]:
    """The ids in a cell. pandas writes 7 as 7.0 in a column that has gaps."""
    parts = [text] if text in ids else [part.strip() for part in re.split(r"[|;,\n]", text)]
    parts = [part[:-2] if part not in ids and _WHOLE_FLOAT.fullmatch(part) else part for part in parts]
    return [part for part in parts if part in ids or not _NO_PARENT.fullmatch(part)]


def named_parents(columns: Columns, body: Cells, may_be_pairs: bool) -> ParentTable | None:
    labels = columns.of("label") or columns.of("level")[:1] or columns.of("definition")[:1]
    if not (labels and columns.of("parent")):
        return None
    choices = [(id_, parent) for id_ in columns.of("id") for parent in columns.of("parent")]
    best = max(choices, key=lambda choice: _found(body, *choice), default=None)
    if best is None or not (_found(body, *best) or _would_hold_ids(columns, body, best[1])):
        # Labels serve as ids, where the table says more of a concept than a pair could.
        best = labels[0], columns.of("parent")[0]
        says_more = any(map(columns.of, ("others", "definition", "deprecated")))
        has_tops = len(cells_at(body, best[1])) < len(body)
        if may_be_pairs or not (says_more or has_tops):
            return None
    by_language = {columns.roles[at][1]: at for at in reversed(labels)}
    roles = [("", "") if at in labels else role for at, role in enumerate(columns.roles)]
    named = sorted((at, language) for language, at in by_language.items())
    return ParentTable(Columns(columns.header, roles), *best, named)


def unnamed_parents(body: Cells) -> tuple[ParentTable, int] | None:
    """Three columns, of which the first holds ids, and another some of those. With the rows above them."""
    if len(used := filled_columns(body)) != 3 or not are_ids(ids := cells_at(body[1:], used[0])):
        return None
    for label, parent in (used[1:], used[:0:-1]):
        said = [parent_ids(cell(cells, parent), ()) for cells in body]
        is_tree = [] in said and 2 * _found(body, used[0], parent) > sum(map(len, said))
        labels = cells_at(body, label)
        if is_tree and not (are_ids(labels) or are_relations(labels) or repeat(labels) or repeat(ids)):
            above = next(place for place, cells in enumerate(body) if are_ids([cell(cells, used[0])]))
            return ParentTable(Columns(), used[0], parent, [(label, "")]), above
    return None


def _found(body: Cells, id_: int, parent: int) -> int:
    ids = set(cells_at(body, id_))
    return sum(each in ids for text in cells_at(body, parent) for each in parent_ids(text, ids))


def _would_hold_ids(columns: Columns, body: Cells, parent: int) -> bool:
    """The parents' rows may all be further down."""
    cells = cells_at(body, parent)
    return (
        not cells or are_numbers(cells) or bool(re.search("(id|code|uri)s?$", plain(columns.header[parent])))
    )

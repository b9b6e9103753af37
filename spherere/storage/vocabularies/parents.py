"""A table with a row for each concept: its id, its label and its parents' ids."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from spherere.errors import InputError, counted
from spherere.storage.pairs.grids import Row
from spherere.storage.vocabularies.columns import Columns, cell
from spherere.storage.vocabularies.concepts import Vocabulary
from spherere.storage.vocabularies.drafts import Draft

_NO_PARENT = re.compile(r"|0|-1?|null|none|nan|n/?a|\\N|root|.*owl[#:]Thing", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"\d+\.0")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParentTable:
    columns: Columns
    id: int
    parents: Sequence[int]
    labels: Sequence[tuple[int, str]]  # a column, and its language

    def read(self, source: str, rows: Iterable[Row]) -> Vocabulary:
        draft, said = Draft(), []
        for line, cells in rows:
            if not (id_ := cell(cells, self.id)):
                raise InputError(f"{source}, line {line}: the row has no id.")
            concept = draft.concept(id_)
            for at, language in self.labels:
                label, before = " ".join(cell(cells, at).split()), concept.preferred.get(language)
                if label and before not in (None, label):
                    raise InputError(f"{source}, line {line}: the id {id_} is that of {before!r} too.")
                concept.prefer(label, language)
            if not concept.preferred:
                raise InputError(f"{source}, line {line}: the row has no label.")
            self.columns.describe(concept, cells)
            said += [(line, id_, cell(cells, at)) for at in self.parents]
        unknown = []
        for line, id_, text in said:
            for parent in parent_ids(text, draft.concepts):
                if parent in draft.concepts:
                    draft.broader.append((id_, parent))
                else:
                    unknown.append((line, parent))
        if unknown:  # an excerpt's top rows name parents outside it
            fault = f"{source}, line {unknown[0][0]}: no row has the parent's id, {unknown[0][1]}"
            if len(unknown) > len(draft.broader):
                raise InputError(f"{fault}.")
            log.warning("%s. %s to such ids left out.", fault, counted(len(unknown), "link"))
        return draft.finished(source)


def parent_ids(text: str, ids: Collection[str]) -> list[str]:
    """The ids in a cell. pandas writes 7 as 7.0 in a column that has gaps."""
    parts = [text] if text in ids else [part.strip() for part in re.split(r"[|;,\n]", text)]
    parts = [part[:-2] if part not in ids and _WHOLE_FLOAT.fullmatch(part) else part for part in parts]
    return [part for part in parts if part in ids or not _NO_PARENT.fullmatch(part)]

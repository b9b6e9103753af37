"""Settles the pairs of review sheets against all the other labelled pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.labelled import (
    direction_by_counts,
    label_counts,
    label_key,
    labels_named,
    usual_unrelated,
)
from spherere.storage.pairs.marks import unknown_mark, usual_meaning
from spherere.storage.pairs.reviewed import PROVISIONAL, REJECTED, UNCHECKED, UNDER, WRITTEN
from spherere.storage.terms import encode_terms, normalise


class Declared(Protocol):
    """What the settings say of a relation."""

    @property
    def direction(self) -> str | None: ...

    @property
    def skos(self) -> str | None: ...


def settled(
    table: pa.Table,
    declared: Mapping[str, Declared],
    unrelated: Sequence[str] | None,
    beside: pa.Table | None = None,
) -> pa.Table:
    """With no provisional label left, and no rejection of a pair that some file relates.

    Validation pairs are settled `beside` the training pairs, which know the relations and the terms.
    """
    is_open = pc.starts_with(table["relation"], PROVISIONAL).fill_null(False)
    if pc.any(is_open).as_py():
        sure = [table.filter(pc.invert(is_open)), *([] if beside is None else [beside])]
        others = _Others(pa.concat_tables(sure), declared, unrelated or ())
        rows = [others.settle(row) for row in table.filter(is_open).to_pylist()]
        for role in ("subject", "object", "relation"):
            cells = pa.array([row[role] for row in rows], pa.string())
            mended = pc.replace_with_mask(table[role].combine_chunks(), is_open.combine_chunks(), cells)
            table = table.set_column(table.column_names.index(role), role, mended)
    return _without_partial_rejections(table, unrelated or ())


def _without_partial_rejections(table: pa.Table, unrelated: Sequence[str]) -> pa.Table:
    is_rejected = pc.equal(table["relation"], REJECTED).to_numpy()
    if not is_rejected.any():
        return table
    keys = {label: label_key(label) for label, _ in label_counts(table["relation"])}
    names = unrelated or usual_unrelated(keys.values())
    none = {REJECTED, *(key for name in names for key in labels_named(name, keys.values()))}
    relations = pa.array([label for label, key in keys.items() if key not in none], pa.string())
    _, terms, subjects, objects = encode_terms(table["subject"], table["object"])
    # Either way round, since the other relation may be symmetric.
    pairs = np.minimum(subjects, objects).astype(np.int64) * len(terms) + np.maximum(subjects, objects)
    related = pairs[pc.is_in(table["relation"], relations).to_numpy()]
    return table.filter(~(is_rejected & np.isin(pairs, related)))


class _Others:
    def __init__(self, table: pa.Table, declared: Mapping[str, Declared], unrelated: Sequence[str]) -> None:
        self.table, self.declared = table, {label_key(name): relation for name, relation in declared.items()}
        self.counts = Counter(
            {label: count for label, count in label_counts(table["relation"]) if label != REJECTED}
        )
        self.known = {label_key(name): name for name in (*declared, *unrelated, *self.counts)}

    def settle(self, row: dict[str, Any]) -> dict[str, Any]:
        place, relation = f"{row['file']}, line {row['line']}", row["relation"]
        if relation.startswith(WRITTEN):
            if label_key(mark := relation.removeprefix(WRITTEN)) not in self.known:
                raise unknown_mark(place, mark, self.known.values())
            return row | {"relation": self.known[label_key(mark)]}
        term, parent = row["subject"], row["object"]
        if relation.startswith(UNCHECKED):
            relation = relation.removeprefix(UNCHECKED)
            if not (
                parent := self._terms.get(normalise(parent)) or self._terms.get(normalise(parent).casefold())
            ):
                raise InputError(
                    f"{place}: {row['object']!r} is neither a term of the labelled pairs nor one of the "
                    "sheet. Write the right parent's label or path."
                )
        if relation == UNDER:
            if self._hierarchy is None:
                raise InputError(
                    f"{place}: has a right parent, and the pairs do not show which relation is the "
                    "hierarchy or which way it points. Use --set relations.LABEL.skos=broader and "
                    "--set relations.LABEL.direction=narrow_first or broad_first."
                )
            relation, is_broad_first = self._hierarchy
            term, parent = (parent, term) if is_broad_first else (term, parent)
        return row | {"subject": term, "object": parent, "relation": relation}

    @cached_property
    def _terms(self) -> dict[str, str]:
        terms = [term for side in ("subject", "object") for term in self.table[side].unique().to_pylist()]
        return {normalise(term).casefold(): term for term in terms} | {
            normalise(term): term for term in terms
        }

    @cached_property
    def _hierarchy(self) -> tuple[str, bool] | None:
        """Its commonest label, and whether the parent is the subject."""
        for label, _ in self.counts.most_common():
            own = self.declared.get(label_key(label))
            if (
                own.skos.endswith("broader")
                if own and own.skos
                else usual_meaning(label) in ("below", "above")
            ):
                if own and own.direction:
                    return label, own.direction == "broad_first"
                if label_key(label) == "broader":
                    return label, False
                pairs = self.table.filter(pc.equal(self.table["relation"], label))
                subjects, objects = (len(pairs[side].unique()) for side in ("subject", "object"))
                if direction := direction_by_counts(subjects, objects):
                    return label, direction == "broad_first"
        return None

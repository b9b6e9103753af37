"""The labels of a training table, and which of them means unrelated."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.pairs.marks import unknown_mark
from spherere.storage.pairs.reviewed import PROVISIONAL, REJECTED, WRITTEN

MAX_RELATIONS = 200
_CLEAR_FAN_IN = 1.25
_UNRELATED = re.compile(r"(random|false|none|unrelated|negative)([-_. ]([nvjar]|noun|verb|adj|adv|\d+))?")


def label_key(label: str) -> str:
    """Labels that differ only in case, spacing, Unicode form or a final full stop are one label."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().removesuffix(".").split()) or label


def _usual_name(key: str) -> str | None:
    """`random` for random and random-n; None for a label that is no usual name of unrelated pairs."""
    return match[1] if (match := _UNRELATED.fullmatch(key)) else None


@dataclass(frozen=True)
class Labels:
    relations: tuple[str, ...]
    unrelated: int | None
    also_unrelated: tuple[str, ...] = ()

    def with_unrelated(self) -> Labels:
        """With an unrelated class at the end, if there is none."""
        if self.unrelated is not None:
            return self
        return Labels((*self.relations, "unrelated"), len(self.relations), self.also_unrelated)

    def numbers(self, labels: pa.ChunkedArray) -> Array:
        """Each label's relation; -1 for none, or for one that is not among the relations."""
        known: dict[str, int | None] = {label_key(name): number for number, name in enumerate(self.relations)}
        unrelated = {REJECTED, *map(label_key, self.also_unrelated)}
        unrelated |= {key for key, number in known.items() if number == self.unrelated}
        encoded = labels.combine_chunks().dictionary_encode()
        table = [
            known.get(key, self.unrelated if unrelated & {key, _usual_name(key)} else None)
            for key in map(label_key, encoded.dictionary.to_pylist())
        ]
        return np.array([*(-1 if number is None else number for number in table), -1], np.int16)[
            encoded.indices.fill_null(-1).to_numpy()
        ]


def commonest_spellings(labels: Iterable[tuple[str, int]]) -> dict[str, str]:
    """Each label's key, with the spelling that most rows use."""
    spellings: dict[str, str] = {}
    for label, _ in sorted(labels, key=lambda entry: (-entry[1], entry[0])):
        spellings.setdefault(label_key(label), unicodedata.normalize("NFC", label))
    return spellings


def label_counts(labels: pa.ChunkedArray) -> list[tuple[str, int]]:
    return [(entry["values"], entry["counts"]) for entry in pc.value_counts(labels.drop_null()).to_pylist()]


def find_labels(table: pa.Table, unrelated: Sequence[str] | None) -> Labels:
    """The relations of a training table, sorted, and which of them means unrelated."""
    file, counts = table["file"][0].as_py(), label_counts(table["relation"])
    _refuse_unsettled(table, [label for label, _ in counts])
    spellings = commonest_spellings(counts)
    if spellings.pop(REJECTED, None) and not (unrelated or usual_unrelated(spellings)):
        spellings["unrelated"] = "unrelated"
    if len(spellings) > MAX_RELATIONS:
        remedy = "If they are in another column, say so with --columns."
        raise InputError(
            f"{file}: has {len(spellings):,} different relations, and the limit is {MAX_RELATIONS}. {remedy}"
        )
    if not unrelated and len(usual := usual_unrelated(spellings)) > 1:
        raise InputError(
            f"{file}: both {usual[0]} and {usual[1]} could mean unrelated. "
            "Choose with --unrelated, and repeat it if both do."
        )
    return merged_labels(file, spellings, unrelated or usual_unrelated(spellings))


def _refuse_unsettled(table: pa.Table, labels: Sequence[str]) -> None:
    """A review sheet's provisional labels must never become classes."""
    if any(label.startswith(PROVISIONAL) for label in labels):
        [row] = table.filter(pc.starts_with(table["relation"], PROVISIONAL)).slice(0, 1).to_pylist()
        place, label = f"{row['file']}, line {row['line']}", row["relation"]
        if label.startswith(WRITTEN):
            known = (each for each in labels if not each.startswith((PROVISIONAL, REJECTED)))
            raise unknown_mark(place, label.removeprefix(WRITTEN), known)
        raise InputError(f"{place}: has a right parent. Turn the sheet into pairs with `spherere prepare`.")


def usual_unrelated(keys: Collection[str]) -> list[str]:
    """The usual names of unrelated pairs that are among some labels."""
    return sorted(set(filter(None, map(_usual_name, keys))))


def labels_named(name: str, keys: Collection[str]) -> list[str]:
    """The labels that a name stands for: `random` stands for random-n and random-v too."""
    return [key for key in keys if label_key(name) in (key, _usual_name(key))]


def merged_labels(file: str, spellings: dict[str, str], unrelated: Sequence[str]) -> Labels:
    """The labels that `unrelated` names become one class, under the first of those names."""
    if absent := [name for name in unrelated if not labels_named(name, spellings)]:
        raise InputError(
            f"--unrelated {absent[0]}: {file} has no such label, only {', '.join(spellings.values())}."
        )
    merged = {key for name in unrelated for key in labels_named(name, spellings)}
    relations = [spelling for key, spelling in spellings.items() if key not in merged]
    if not merged:
        return Labels(tuple(sorted(relations, key=label_key)), None)
    name = spellings.get(label_key(unrelated[0]), unrelated[0])
    relations = sorted([*relations, name], key=label_key)
    return Labels(tuple(relations), relations.index(name), tuple(unrelated))


def direction_by_counts(subjects: int, objects: int) -> str | None:
    """Of a hierarchy with so many distinct terms on each side: the broader side has clearly fewer."""
    if max(subjects, objects) < _CLEAR_FAN_IN * min(subjects, objects):
        return None
    return "narrow_first" if subjects > objects else "broad_first"


def require_two_classes(table: pa.Table, labels: Labels, adds_unrelated: bool) -> None:
    """`adds_unrelated` says that training makes up unrelated pairs of its own."""
    if len(labels.relations) + (adds_unrelated and labels.unrelated is None) < 2:
        raise InputError(
            f"{table['file'][0]}, lines {table['line'][0]} to {table['line'][-1]}: every pair is labelled "
            f"{labels.relations[0]}, and training needs two classes."
            + " `spherere prepare` adds unrelated pairs."
            * (labels.unrelated is None)
        )

"""Which way each relation points: as declared in `relations`, or as its name and its pairs show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spherere.config import Relation
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.labelled import Labels, label_key

_SYNONYM = re.compile(r"syn(onymy?s?)?|sameas|altlabel|usedfor|uf")
_SYMMETRIC = re.compile(r"ant(onymy?s?)?|coord|sibl(ing)?|cohyponymy?|related(to|term)?|rt")
_HIERARCHY = re.compile(
    r"hyp(er|o)(nymy?s?)?|isa|kindof|typeof|subclassof|broader|narrower|parent|child|bt|nt"
)
_CLEAR_FAN_IN = 1.25


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label_key(label))


@dataclass(frozen=True)
class Directions:
    directions: tuple[str | None, ...]
    properties: tuple[str, ...]  # in SKOS

    def of(self, direction: str) -> Array:
        """Per relation, whether it has this direction."""
        return np.array([own == direction for own in self.directions])

    def upward(self, edges: Array, relations: Array | None = None) -> Array:
        """(n, 2) narrower and broader terms, from the directed relations or those marked."""
        chosen = True if relations is None else relations[edges[:, 2]]
        narrow, broad = (
            edges[self.of(way)[edges[:, 2]] & chosen, :2] for way in ("narrow_first", "broad_first")
        )
        return np.concatenate([narrow, broad[:, ::-1]])


def find_directions(labels: Labels, edges: Array, declared: Mapping[str, Relation]) -> Directions:
    """People write "hypernym" both ways round, so a name tells only that a relation is a hierarchy.

    Its broader side is then the one with clearly fewer distinct terms.
    """
    by_key = {label_key(label): relation for label, relation in declared.items()}
    if strange := by_key.keys() - set(map(label_key, labels.relations)):
        raise InputError(
            f"relations.{min(strange)}: there is no such label, only {', '.join(labels.relations)}."
        )
    directions, properties = [], []
    for number, label in enumerate(labels.relations):
        own, name = by_key.get(label_key(label), Relation()), _plain(label)
        skos = own.skos or (
            "altLabel" if _SYNONYM.fullmatch(name) else "broader" if _HIERARCHY.fullmatch(name) else "related"
        )
        direction: str | None = own.direction
        if direction is None and (skos == "altLabel" or _SYMMETRIC.fullmatch(name)):
            direction = "symmetric"
        elif direction is None and skos == "broader":
            subjects, objects = (len(np.unique(side)) for side in edges[edges[:, 2] == number, :2].T)
            if max(subjects, objects) < _CLEAR_FAN_IN * min(subjects, objects):
                raise InputError(
                    f"The pairs do not show which way {label} points. Use --set relations.{label}.direction="
                    "narrow_first for (dog, animal), or broad_first for (animal, dog)."
                )
            direction = "narrow_first" if subjects > objects else "broad_first"
        if skos == "broader" and direction == "symmetric":
            raise InputError(f"relations.{label}: a symmetric relation cannot be skos:broader.")
        directions.append(direction)
        properties.append("none" if number == labels.unrelated else skos)
    return Directions(tuple(directions), tuple(properties))

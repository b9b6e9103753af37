"""Which way each relation points: as declared in `relations`, or as its name and its pairs show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spherere.config import Relation
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.labelled import Labels, direction_by_counts, label_key
from spherere.storage.pairs.names import words_of

PREFERRED_FIRST = re.compile(r"(has)?(alt(ernative)?|hidden)label|usedfor|uf")
PREFERRED_SECOND = re.compile(r"use|(alt(ernative)?|hidden)labelof")
_SYNONYM = re.compile(
    rf"(has)?(exact)?syn(onymy?s?)?(of)?|sameas|{PREFERRED_FIRST.pattern}|{PREFERRED_SECOND.pattern}"
)
_RELATED = re.compile(r"related(to|term)?|rt|seealso")
_SYMMETRIC = re.compile(rf"ant(onymy?s?)?|coord|sibl(ing)?|cohyponymy?|{_RELATED.pattern}")
_UPWARD = re.compile(
    r"isa|(isa?)?(kind|type|subclass|child|hyponym)of|(has)?broader(term|concept|transitive)?|bt|hasparent"
    r"|narrowerthan"
)
_DOWNWARD = re.compile(
    r"(is)?(superclass|parent|hypernym)of|(has)?narrower(term|concept|transitive)?|nt|has(child|subclass)"
    r"|broaderthan"
)
EITHER_WAY = re.compile(r"hyp(er|o)(nymy?s?)?|parent|child")  # people write these both ways round
_BROAD_COLUMN = re.compile(
    r"broad(er)?|parent|hyper(o?nyms?)?|super\w*|general|generic|bt|oberbegriff|générique"
)
_NARROW_COLUMN = re.compile(
    r"narrow(er)?|child|hypo(nyms?)?|sub(class|type|ordinate|category)?|specific|nt|unterbegriff|spécifique"
)
_PREFIX = re.compile(r"<?https?://\S*[/#]|/r/|[a-zA-Z]\w*:(?=[a-zA-Z])")
SKOS_PREFIX = re.compile(r"^(skos:|http://www\.w3\.org/2004/02/skos/core#)")
_IRI = re.compile(r"[a-zA-Z][\w+.-]*://[^\s<>\"{}|\\^`]+")
_MANY_PAIRS = 20


def name_of(label: str) -> str:
    """`subclassof` for `rdfs:subClassOf` and for `Subclass of`."""
    name = label[prefix.end() :] if (prefix := _PREFIX.match(label)) else label
    return re.sub(r"[\W_]", "", label_key(name))


@dataclass(frozen=True)
class Directions:
    directions: tuple[str | None, ...]
    properties: tuple[str, ...]  # in SKOS

    def of(self, direction: str) -> Array:
        """Per relation, whether it has this direction."""
        return np.array([own == direction for own in self.directions])

    def upward(self, edges: Array) -> Array:
        """(n, 2) narrower and broader terms, from the directed relations."""
        narrow, broad = (edges[self.of(way)[edges[:, 2]], :2] for way in ("narrow_first", "broad_first"))
        return np.concatenate([narrow, broad[:, ::-1]])


def find_directions(
    labels: Labels, edges: Array, declared: Mapping[str, Relation], headed: str | None = None
) -> Directions:
    """`headed` is the direction that a sheet's header gives to a hierarchy."""
    by_key = {label_key(label): relation for label, relation in declared.items()}
    if strange := by_key.keys() - set(map(label_key, labels.relations)):
        raise InputError(
            f"relations.{min(strange)}: there is no such label, only {', '.join(labels.relations)}."
        )
    directions, properties = [], []
    for number, label in enumerate(labels.relations):
        own = by_key.get(label_key(label), Relation())
        skos = _declared_property(label, own.skos) if own.skos else _named_property(label)
        direction: str | None = own.direction
        if direction is None and (skos == "altLabel" or _SYMMETRIC.fullmatch(name_of(label))):
            direction = "symmetric"
        elif direction is None and skos == "broader":
            is_narrower = own.skos is not None and name_of(own.skos) == "narrower"
            pairs = edges[edges[:, 2] == number, :2]
            direction = "broad_first" if is_narrower else headed or _shown_direction(label, pairs)
        if skos == "broader" and direction == "symmetric":
            raise InputError(f"relations.{label}: a symmetric relation cannot be skos:broader.")
        directions.append(direction)
        properties.append("none" if number == labels.unrelated else skos)
    return Directions(tuple(directions), tuple(properties))


def _declared_property(label: str, skos: str) -> str:
    name = SKOS_PREFIX.sub("", skos)
    if name in ("broader", "narrower", "related", "altLabel", "none"):
        return "broader" if name == "narrower" else name
    if not _IRI.fullmatch(skos):
        raise InputError(
            f"relations.{label}.skos={skos}: must be broader, related, altLabel, none or a full IRI."
        )
    return skos


def _named_property(label: str) -> str:
    name = name_of(label)
    if _SYNONYM.fullmatch(name):
        return "altLabel"
    if any(pattern.fullmatch(name) for pattern in (_UPWARD, _DOWNWARD, EITHER_WAY)):
        return "broader"
    return label if _IRI.fullmatch(label) and not SKOS_PREFIX.match(label) else "related"


def _shown_direction(label: str, pairs: Array) -> str:
    """The broader side has clearly fewer distinct terms. A few pairs cannot overrule a name that points."""
    name = name_of(label)
    named = (
        "narrow_first" if _UPWARD.fullmatch(name) else "broad_first" if _DOWNWARD.fullmatch(name) else None
    )
    if named and _PREFIX.match(label):
        return named  # a standard defines it
    subjects, objects = (len(np.unique(side)) for side in pairs.T)
    if shown := direction_by_counts(subjects, objects):
        if named in (None, shown) or len(pairs) >= _MANY_PAIRS:
            return shown
    elif named:
        return named
    raise InputError(
        f"The pairs do not show which way {label} points. Use --set relations.{label}.direction="
        "narrow_first for (dog, animal), or broad_first for (animal, dog)."
    )


def headed_direction(subject: str, object_: str) -> str | None:
    """What the names of two columns say: `child` and `parent`, or `Term` and `Broader Term`."""
    rise = _height(object_) - _height(subject)
    return None if not rise else "narrow_first" if rise > 0 else "broad_first"


def _height(column: str) -> int:
    words = words_of(column)
    return any(map(_BROAD_COLUMN.fullmatch, words)) - any(map(_NARROW_COLUMN.fullmatch, words))


def is_known(label: str) -> bool:
    """Whether the name is one whose SKOS property is plain."""
    return _named_property(label) != "related" or bool(_RELATED.fullmatch(name_of(label)))

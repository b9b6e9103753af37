"""What each relation is like: as declared in `relations`, as its name says, or as its pairs show."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np
import scipy.sparse

from spherere.method.arrays import Array
from spherere.storage.labelled import Labels, label_key
from spherere.storage.pairs.marks import bare_name, usual_meaning
from spherere.storage.reviews import Declared

_OFTEN = 0.3
_FEW_PAIRS, _MOST_TRIED = 20, 2000
_FAN_IN = 2


class Shape(StrEnum):
    SYNONYM = "synonym"
    ANTONYM = "antonym"
    SIBLINGS = "siblings"
    SYMMETRIC = "symmetric"
    HIERARCHY = "hierarchy"
    PART = "part"
    DIRECTED = "directed"
    FREE = "free"  # nothing is known of it, or it is the unrelated class


SYMMETRIC = Shape.SYNONYM, Shape.ANTONYM, Shape.SIBLINGS, Shape.SYMMETRIC
DIRECTED = Shape.HIERARCHY, Shape.PART, Shape.DIRECTED
OF_TWO_CONCEPTS = Shape.ANTONYM, Shape.SIBLINGS, Shape.HIERARCHY, Shape.PART

_BY_MEANING = {
    "below": Shape.HIERARCHY, "above": Shape.HIERARCHY, "label": Shape.SYNONYM, "beside": Shape.SYMMETRIC,
    "other": Shape.DIRECTED,
}  # fmt: skip
_BY_NAME = {
    Shape.ANTONYM: r"ant(onymy?s?)?|opposite",
    Shape.SIBLINGS: r"coord|sibl(ing)?|cohyponymy?",
    Shape.PART: r"(mero|holo)(nymy?s?)?|part(of)?|haspart|hasa|madeof",
}


def marked(shapes: Sequence[Shape], *wanted: Shape) -> Array:
    return np.array([shape in wanted for shape in shapes], bool)


def links(pairs: Array, terms: int) -> scipy.sparse.csr_array:
    """(terms, terms): true for each row of subject and object."""
    return scipy.sparse.csr_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), (terms, terms))


def holds(table: scipy.sparse.csr_array, subjects: Array, objects: Array) -> Array:
    return table[subjects, objects] != 0 if len(subjects) else np.zeros(0, bool)


def share_a_column(left: scipy.sparse.csr_array, right: scipy.sparse.csr_array) -> Array:
    """Row by row."""
    return np.diff(left.multiply(right).tocsr().indptr) > 0


def is_narrow_first(pairs: Array) -> bool:
    """Of a hierarchy, which has fewer broad terms than narrow ones."""
    return len(np.unique(pairs[:, 0])) >= len(np.unique(pairs[:, 1]))


def upward(edges: Array, shapes: Sequence[Shape], terms: int) -> scipy.sparse.csr_array:
    """From each term to its broader ones."""
    parts = [edges[:0]]
    for relation in np.flatnonzero(marked(shapes, Shape.HIERARCHY)):
        own = edges[edges[:, 2] == relation]
        parts.append(own if is_narrow_first(own) else own[:, [1, 0, 2]])
    return links(np.concatenate(parts), terms)


def find_shapes(
    labels: Labels, edges: Array, terms: int, declared: Mapping[str, Declared]
) -> tuple[Shape, ...]:
    """`edges` are rows of subject, object and relation."""
    by_key = {label_key(label): relation for label, relation in declared.items()}
    pairs = [edges[edges[:, 2] == number] for number in range(len(labels.relations))]
    shapes = [
        Shape.FREE if number == labels.unrelated else _shape(label, by_key.get(label_key(label)), own, terms)
        for number, (label, own) in enumerate(zip(labels.relations, pairs, strict=True))
    ]
    up = upward(edges, shapes, terms)
    for number, (label, own) in enumerate(zip(labels.relations, pairs, strict=True)):
        is_open = shapes[number] in (Shape.SYMMETRIC, Shape.FREE) and number != labels.unrelated
        if is_open and not usual_meaning(label) and len(own) >= _FEW_PAIRS:
            tried = own[:_MOST_TRIED]
            if share_a_column(up[tried[:, 0]], up[tried[:, 1]]).mean() > 1 - _OFTEN:
                shapes[number] = Shape.SIBLINGS
    return tuple(shapes)


def _shape(label: str, declared: Declared | None, pairs: Array, terms: int) -> Shape:
    named = _named(declared.skos if declared and declared.skos else "") or _named(label)
    if declared and declared.direction:
        fitting, plain = (
            (SYMMETRIC, Shape.SYMMETRIC) if declared.direction == "symmetric" else (DIRECTED, Shape.DIRECTED)
        )
        return named if named and named in fitting else plain
    if named in SYMMETRIC or len(pairs) < _FEW_PAIRS:
        return named or Shape.FREE
    mirrored = holds(links(pairs, terms), pairs[:, 1], pairs[:, 0]).mean()
    if mirrored > _OFTEN:
        return Shape.FREE if named else Shape.SYMMETRIC
    subjects, objects = np.unique(pairs[:, 0]), np.unique(pairs[:, 1])
    fewer, more = sorted([len(subjects), len(objects)])
    return named or (Shape.DIRECTED if more >= _FAN_IN * fewer and mirrored < 0.02 else Shape.FREE)


def _named(label: str) -> Shape | None:
    by_name = (shape for shape, names in _BY_NAME.items() if re.fullmatch(names, bare_name(label)))
    return next(by_name, _BY_MEANING.get(usual_meaning(label) or ""))

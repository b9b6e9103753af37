import numpy as np
import pytest

from spherere.config import Relation
from spherere.storage.labelled import Labels
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts
from spherere.terms.shapes import find_shapes
from spherere.terms.table import Pairs, Terms
from spherere.terms.variants import of_one_term

UNDER = [(10 + term, term % 3) for term in range(60)]
BESIDE = [(10 + term, 13 + term) for term in range(50)]
ACROSS = [(10 + term, 11 + term) for term in range(50)]


def shapes(relations, **declared):
    edges = np.array([(*pair, at) for at, pairs in enumerate(relations.values()) for pair in pairs])
    declared = {name: Relation(**own) for name, own in declared.items()}
    return list(find_shapes(Labels(tuple(relations), None), edges, 100, declared))


def test_usual_names_tell_a_relations_shape():
    names = ["skos:broader", "Synonym", "ANT", "coord", "PART_OF", "related", "causes", "mine"]
    assert shapes(dict.fromkeys(names, ACROSS[:3])) == [
        "hierarchy", "synonym", "antonym", "siblings", "part", "symmetric", "directed", "free",
    ]  # fmt: skip


def test_the_pairs_tell_that_of_a_users_own_relation():
    both_ways = ACROSS + [pair[::-1] for pair in ACROSS]
    relations = {"isa": UNDER, "treats": UNDER, "peer": BESIDE, "meets": both_ways, "next": ACROSS}
    assert shapes(relations) == ["hierarchy", "directed", "siblings", "symmetric", "free"]


def test_a_declared_direction_overrules_both():
    relations = {"treats": UNDER, "related": ACROSS}
    declared = {"treats": {"direction": "symmetric"}, "related": {"direction": "narrow_first"}}
    assert shapes(relations, **declared) == ["symmetric", "directed"]


@pytest.mark.parametrize(
    ("term", "other", "expected"),
    [
        ("dog", "dog", True), ("Dogs", "dog", True), ("dwarf galaxy", "Dwarf galaxies", True),
        ("nebula", "nebulae", True), ("mouse", "mice", True), ("Éclair", "éclair", True),
        ("car", "care", False), ("part", "party", False), ("a", "as", False), ("plan", "planes", False),
    ],
)  # fmt: skip
def test_a_term_is_told_from_its_plural_and_its_capitals(term, other, expected):
    pairs = Pairs(Terms(Shards(), np.arange(2), Texts([term, other])), np.array([0, 1]), np.array([1, 0]))
    assert of_one_term(pairs).tolist() == [0, 1] * expected

"""The graph's kernels against loops over a plain set of edges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spherere.features import Features
from spherere.features.group import OBJECT, SUBJECT
from spherere.features.pairs import PairFeatures, hide
from spherere.method import evidence
from spherere.method.arrays import unit
from spherere.method.graph import EXAMPLES_PER_KIND, MAX_PATH_COLUMNS, build_graph, choose_path_columns
from spherere.method.neighbours import Reference, nearest_rows, neighbourhoods
from spherere.method.space import embed, fit_space, sketches
from spherere.method.spelling import code_points, spelling_features
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts
from spherere.terms.lexicon import Knowledge
from spherere.terms.table import Pairs, Terms

TERMS, RELATIONS, KINDS = 9, 2, 4
TERM = st.integers(0, TERMS - 1)
EDGES = st.lists(st.tuples(TERM, TERM, st.integers(0, RELATIONS - 1)), min_size=1, max_size=60)
X, Y = (side.ravel() for side in np.mgrid[-1:TERMS, -1:TERMS])


def terms_of(**columns):
    return Terms(Shards((columns,), (TERMS,)), np.arange(TERMS), Texts(list("abcdefghi")))


def typed(edges):
    return {*edges, *((y, x, RELATIONS + relation) for x, y, relation in edges)}


@given(EDGES)
def test_counts_direct_edges_and_paths(edges):
    graph, steps = build_graph(np.array(edges), TERMS, RELATIONS), typed(edges)
    columns = np.arange(KINDS**2, dtype=np.int32).reshape(KINDS, KINDS)
    found = (
        evidence.edge_counts(graph, X, KINDS),
        evidence.edges_between(graph, X, Y, KINDS),
        evidence.path_counts(graph, X, Y, columns),
    )
    for x, y, counts, between, paths in zip(X, Y, *found, strict=True):
        assert counts.tolist() == [sum((x, z, kind) in steps for z in range(TERMS)) for kind in range(KINDS)]
        assert between.tolist() == [(x, y, kind) in steps for kind in range(KINDS)]
        literal = np.zeros((KINDS, KINDS))
        for z, first, second in np.ndindex(TERMS, KINDS, KINDS):
            literal[first, second] += z not in (x, y) and (x, z, first) in steps and (y, z, second) in steps
        assert paths.tolist() == [*literal.ravel(), *literal.sum(axis=1), *literal.sum(axis=0)]


@pytest.fixture(scope="module")
def features():
    raw = [np.random.default_rng(0).normal(size=(TERMS, 6))]
    space, every = fit_space(raw, 4), np.arange(TERMS)
    described = embed(space, raw)._asdict()
    described |= neighbourhoods(described["vectors"], every, Reference(every, described["vectors"]))._asdict()

    def compute(edges, pair, unseen=(), **settings):
        graph = build_graph(np.array(edges), TERMS, RELATIONS)
        nodes = np.where(np.isin(every, unseen), -1, every)
        terms = terms_of(nodes=nodes, **described)
        knowledge = Knowledge(
            graph,
            np.arange(KINDS**2, dtype=np.int32).reshape(KINDS, KINDS),
            described["sketches"],
            every,
            space.bounds,
        )
        computed = PairFeatures(
            knowledge, Pairs(terms, *np.array(pair)[:, None]), Features(**settings).groups
        )
        return next(computed.batches())[1], computed.needs()

    return compute


@given(EDGES)
def test_a_pairs_own_label_is_not_among_its_evidence(features, edges):
    others = [edge for edge in edges if edge[:2] != (0, 1)] or [(2, 3, 0)]
    np.testing.assert_array_equal(
        features([*others, (0, 1, 1)], (0, 1), votes=False)[0], features(others, (0, 1), votes=False)[0]
    )


@given(EDGES)
def test_hiding_a_term_blanks_the_columns_that_an_unseen_one_leaves_blank(features, edges):
    edges = [edge for edge in edges if edge[:2] != (0, 1)] or [(2, 3, 0)]
    for hidden, unseen in ((SUBJECT, [0]), (OBJECT, [1])):
        masked = hide(*features(edges, (0, 1)), np.array([hidden], np.uint8))
        own = features(edges, (0, 1))[1] & hidden > 0
        assert not features(edges, (0, 1), unseen)[0][0, own].any()
        assert not masked[0, own].any()


def test_partner_likeness_is_the_best_and_mean_cosine_to_the_other_partners():
    vectors = sketches(np.random.default_rng(0).normal(size=(5, 8)))
    graph = build_graph(np.array([(0, 1, 0), (0, 2, 0), (0, 3, 0), (4, 0, 0)]), 5, 1)
    cosines = unit(vectors) @ unit(vectors)[3]
    expected = np.array([max(0, *cosines[1:3]), max(0, cosines[4]), cosines[1:3].mean(), cosines[4]])
    for wanted in np.array([[True, True], [False, True]]):
        found = evidence.partner_likeness(graph, vectors, np.array([0]), np.array([3]), vectors[[3]], wanted)
        np.testing.assert_allclose(found[0], expected * np.tile(wanted, 2), atol=0.02)


@given(EDGES)
def test_a_terms_sides_and_its_near_terms_shares(edges):
    graph, every = build_graph(np.array(edges), TERMS, RELATIONS), np.arange(TERMS)
    sides = [[term in {edge[side] for edge in edges} for term in X] for side in (0, 1)]
    assert evidence.edge_sides(graph, X, KINDS).tolist() == sides
    counts, knowledge = (
        evidence.edge_counts(graph, every, KINDS),
        Knowledge(graph, np.eye(KINDS), every, every[1::2], None),
    )
    found = evidence.near_term_shares(
        *knowledge.reference_shares, np.array([[3, 7]]), np.array([[0.5, 0.25]])
    )
    assert found[0] == pytest.approx(
        counts[3] / 2 / (counts[3].sum() + 1) + counts[7] / 4 / (counts[7].sum() + 1)
    )


@given(EDGES)
def test_near_terms_vote_with_their_own_edges(edges):
    graph, steps, rng = build_graph(np.array(edges), TERMS, RELATIONS), typed(edges), np.random.default_rng(0)
    near, weights = rng.integers(TERMS, size=(TERMS, 3)), rng.random((TERMS, 3), np.float32)
    subjects, objects = (side.ravel() for side in np.mgrid[:TERMS, :TERMS])
    voters = [list(zip(*row, strict=True)) for row in zip(near, weights, strict=True)]
    by_term = evidence.near_term_votes(graph, near, weights, subjects, objects, KINDS)
    by_pair = evidence.near_pair_votes(graph, near, weights, np.arange(TERMS), subjects, objects, KINDS)
    for row, kind in np.ndindex(by_term.shape):
        x, y = subjects[row], objects[row]
        assert by_term[row, kind] == pytest.approx(sum(w for a, w in voters[x] if (a, y, kind) in steps))
        votes = [
            w * v for a, w in voters[x] for b, v in voters[y] if (a, b, kind) in steps and a != y and b != x
        ]
        assert by_pair[row, kind] == pytest.approx(sum(votes))


def test_nearest_rows_are_those_of_a_full_sort_without_the_row_itself():
    vectors = unit(np.random.default_rng(0).normal(size=(600, 8)))
    top, rows, moments = nearest_rows(vectors, vectors, np.arange(600), 7)
    cosines = vectors @ vectors.T * (1 - np.eye(600))
    np.testing.assert_allclose(top, -np.sort(-cosines)[:, :7], atol=1e-6)
    np.testing.assert_allclose(top, np.take_along_axis(cosines, rows, axis=1), atol=1e-6)
    np.testing.assert_allclose(moments.T, [cosines.mean(axis=1), cosines.std(axis=1)], atol=1e-5)


def test_a_terms_neighbours_are_the_same_to_the_last_bit_in_any_batch():
    vectors = np.rint(127 * unit(np.random.default_rng(0).normal(size=(700, 256)))).astype(np.int8)
    together = nearest_rows(vectors, vectors, np.arange(700), 20)
    for rows in (np.array([5]), np.arange(3, 40, 3), np.arange(699, 400, -1)):
        for part, whole in zip(nearest_rows(vectors[rows], vectors, rows, 20), together, strict=True):
            np.testing.assert_array_equal(part, whole[rows])


def test_a_hub_and_fifty_relations_keep_the_work_per_pair_bounded():
    leaves = np.arange(1, 50_001)
    graph = build_graph(np.column_stack([leaves, 0 * leaves, leaves % 50]), len(leaves) + 1, 50)
    assert graph.example_starts[1] == 50 * EXAMPLES_PER_KIND
    assert choose_path_columns(graph, 50).max() == MAX_PATH_COLUMNS - 1
    assert evidence.edge_counts(graph, np.array([0]), 100).sum() == len(leaves)


@pytest.mark.parametrize(
    ("subject", "object_", "same_first_word", "same_last_word", "ends_with_object"),
    [
        ("Apple pie", "pie", 0, 1, 1),
        ("magpie", "pie", 0, 0, 1),
        ("tarte aux pommes", "tarte", 1, 0, 0),
        ("船锚", "锚", 0, 0, 1),
        ("cat", "dog", 0, 0, 0),
    ],
)
def test_head_words(subject, object_, same_first_word, same_last_word, ends_with_object):
    row = spelling_features(*code_points([subject, object_]), np.array([0]), np.array([1]))[0]
    assert row[[4, 9, 8]].tolist() == [same_first_word, same_last_word, ends_with_object]

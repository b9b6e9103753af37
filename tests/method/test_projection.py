"""Eq. (1) and the features F, against literal readings."""

import numpy as np
import pytest
import torch

from spherere.method.arrays import unit
from spherere.method.inputs import Dropout, Ends, Inputs, term_inputs
from spherere.method.network import (
    Network,
    Recipe,
    TermReading,
    as_weights,
    logits,
    stack_members,
    unstack_members,
)
from spherere.method.projection import moments, projection_features, solve_projection, two_projections

RELATIONS, DIMENSION = 3, 5


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def literal_features(projections, x, y):
    return np.array([np.concatenate([m.T @ a - b for m in projections]) for a, b in zip(x, y, strict=True)])


def test_partitions_add_up_to_equation_1(rng):
    x, y = rng.normal(size=(2, 40, DIMENSION))
    summed = sum(moments(x[part], y[part]) for part in (slice(7), slice(7, 8), slice(8, None)))
    literal = np.linalg.inv(x.T @ x + 0.3 * np.eye(DIMENSION)) @ x.T @ y
    np.testing.assert_allclose(solve_projection(summed, 0.3), literal, atol=1e-6)


def test_the_projection_maps_subjects_to_objects_and_is_not_transposed(rng):
    x, truth = rng.normal(size=(50, DIMENSION)), rng.normal(size=(DIMENSION, DIMENSION))
    np.testing.assert_allclose(x @ solve_projection(moments(x, x @ truth), 1e-6), x @ truth, atol=1e-4)


def test_features_are_each_relations_residual(rng):
    projections, (x, y) = (
        rng.normal(size=(RELATIONS, DIMENSION, DIMENSION)),
        rng.normal(size=(2, 6, DIMENSION)),
    )
    np.testing.assert_allclose(projection_features(projections, x, y), literal_features(projections, x, y))


@pytest.mark.parametrize("relations", [2, 3, 9])
def test_two_projections_give_a_rotation_of_all_the_features(rng, relations):
    projections, (x, y) = (
        rng.normal(size=(relations, DIMENSION, DIMENSION)),
        rng.normal(size=(2, 30, DIMENSION)),
    )
    every, two = (literal_features(each, x, y) for each in (projections, two_projections(projections)))
    np.testing.assert_allclose(two @ two.T * relations / 2, every @ every.T, atol=1e-3)


def test_dropout_keeps_each_inputs_mean(rng):
    rows = np.zeros(20_000, int)
    inputs = Ends(rng.integers(-127, 127, (2, DIMENSION), np.int8), rows, rows + 1)
    x, y = unit(inputs.vectors) * DIMENSION**0.5
    np.testing.assert_allclose(term_inputs(inputs, DIMENSION)[:, 0], [x, y, abs(x - y) - 1], atol=1e-5)
    dropped = term_inputs(inputs, DIMENSION, Dropout(rng, 0, 0.25))
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.01)
    np.testing.assert_allclose(dropped.mean(axis=1), term_inputs(inputs, DIMENSION)[:, 0], rtol=0.02)


def network_and_inputs(rng, **settings):
    projections = rng.normal(size=(RELATIONS, DIMENSION, DIMENSION)).astype(np.float32)
    dense = rng.normal(size=(12, 2)).astype(np.float32)
    inputs = Inputs(dense, Ends(rng.normal(size=(7, DIMENSION)), *rng.integers(7, size=(2, 12))))
    recipe = Recipe(epochs=1, min_steps=1, max_steps=1, rate=0.01, **settings)
    return (projections, Network(RELATIONS, dense, recipe, TermReading(projections, 1)), inputs)


@pytest.mark.parametrize("hidden", [0, 4])
def test_the_folded_layer_has_the_values_and_gradients_of_materialised_features(rng, hidden):
    projections, network, inputs = network_and_inputs(rng, hidden=hidden)
    x, y = (unit(inputs.ends.vectors[rows]) * DIMENSION**0.5 for rows in inputs.ends[1:])
    features = torch.tensor(literal_features(two_projections(projections), x, y))
    literal = 2.5 * features @ network.first["projection"]
    literal = (
        literal
        + (torch.tensor(inputs.dense) - network.mean) / network.spread @ network.first["dense"]
        + network.bias
    )
    if hidden:
        literal = torch.nn.functional.gelu(literal) @ network.later["weight0"][0] + network.later["bias0"][0]
    fast = logits(network.weights(), inputs)[0]
    torch.testing.assert_close(fast, literal)
    targets = torch.tensor(rng.integers(RELATIONS, size=12))
    gradients = [
        torch.autograd.grad(torch.nn.functional.cross_entropy(scores, targets), list(network.parameters()))
        for scores in (fast, literal)
    ]
    torch.testing.assert_close(*gradients)


def test_stacked_members_answer_as_each_alone(rng):
    (_, first, inputs), (_, second, _) = (network_and_inputs(rng, hidden=4, layers=2) for _ in range(2))
    members = [
        {name: value.detach().numpy() for name, value in one.weights().items()} for one in (first, second)
    ]
    alone = torch.cat([logits(as_weights(member), inputs) for member in members])
    torch.testing.assert_close(logits(as_weights(stack_members(members)), inputs), alone)
    torch.testing.assert_close(
        logits(as_weights(unstack_members(stack_members(members))[1]), inputs), alone[1:]
    )

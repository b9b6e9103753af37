"""The two papers' distributional baselines, on any term vectors."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from spherere.method.arrays import Array


@dataclass(frozen=True)
class Problem:
    vectors: Array  # of unit length
    train: Array  # (n, 2) rows of `vectors`
    relations: Array
    test: Array
    unrelated: int | None
    seed: int


def _majority(problem: Problem) -> Array:
    return np.full(len(problem.test), np.bincount(problem.relations).argmax())


def _random(problem: Problem) -> Array:
    return np.random.default_rng(problem.seed).integers(problem.relations.max() + 1, size=len(problem.test))


def _supervised(combine: Callable[[Array, Array], Array], kind: str, problem: Problem) -> Array:
    classifier = {
        "linear": LogisticRegression(alpha=10, max_iter=300),
        "hidden": MLPClassifier((300,), early_stopping=True, n_iter_no_change=5, random_state=problem.seed),
        "svm": LinearSVC(C=0.01, dual=False),
    }[kind]
    vectors = problem.vectors * np.float32(problem.vectors.shape[1] ** 0.5)
    train, test = (
        combine(vectors[pairs[:, 0]], vectors[pairs[:, 1]]) for pairs in (problem.train, problem.test)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(classifier.fit(train, problem.relations).predict(test))


def cosines(vectors: Array, pairs: Array) -> Array:
    return np.einsum("nd,nd->n", vectors[pairs[:, 0]], vectors[pairs[:, 1]])


def _negative_ranks(vectors: Array, pairs: Array) -> Array:
    ranks, own = np.empty(len(pairs)), cosines(vectors, pairs)
    for subject in np.unique(pairs[:, 0]):
        rows = pairs[:, 0] == subject
        ranks[rows] = np.searchsorted(np.sort(vectors @ vectors[subject]), own[rows]) - len(vectors)
    return ranks


def best_threshold(closeness: Array, related: Array) -> float:
    """That at or above which the related pairs are found with the best F1."""
    order = np.argsort(-closeness, kind="stable")
    halves = np.cumsum(related[order]) / (np.arange(1, len(order) + 1) + related.sum())
    return float(closeness[order][halves.argmax()])


def _thresholded(closeness: Callable[[Array, Array], Array], bands: int, problem: Problem) -> Array:
    """Related above the threshold of best training F1; each band above it takes its commonest relation."""
    train, test = (closeness(problem.vectors, pairs) for pairs in (problem.train, problem.test))
    related = problem.relations != problem.unrelated
    threshold = best_threshold(train, related)
    above = related & (train >= threshold)
    edges = np.quantile(train[above], np.linspace(0, 1, bands + 1)[1:-1])
    votes = np.zeros((bands, problem.relations.max() + 1))
    np.add.at(votes, (np.digitize(train[above], edges), problem.relations[above]), 1)
    labels = votes.argmax(axis=1)[np.digitize(test, edges)]
    return labels if problem.unrelated is None else np.where(test >= threshold, labels, problem.unrelated)


def _joined(x: Array, y: Array) -> Array:
    return np.hstack([x, y])


BASELINES: dict[str, Callable[[Problem], Array]] = {
    "Majority": _majority,
    "Random": _random,
    "Cosine threshold": partial(_thresholded, cosines, 1),
    "Neighbour rank (LOPE)": partial(_thresholded, _negative_ranks, 8),
    "SVM on the product (HsH)": partial(_supervised, np.multiply, "svm"),
    "Concat": partial(_supervised, _joined, "linear"),
    "Diff": partial(_supervised, np.subtract, "linear"),
    "Concat, hidden layer": partial(_supervised, _joined, "hidden"),
    "Diff, hidden layer": partial(_supervised, np.subtract, "hidden"),
}

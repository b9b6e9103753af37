"""The shared task's systems on counts: Mach5 and ROOT18."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import randomized_svd

from spherere.benchmark.systems.problem import TextProblem
from spherere.evaluation.baselines import cosines
from spherere.method.arrays import Array, rank_in_group, unit

_DIMENSIONS, _TREES = 600, 500
_BEST_CONTEXTS = (20, 100)


def _associations(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information."""
    cells = counts.tocoo()
    expected = counts.sum(axis=1)[cells.row] * counts.sum(axis=0)[cells.col] / max(counts.sum(), 1)
    return csr_array((np.log(cells.data / expected).clip(0), (cells.row, cells.col)), counts.shape)


def _reduced(counts: csr_array, seed: int) -> Array:
    if not counts.nnz:
        return np.zeros((counts.shape[0], 1), np.float32)
    left, values, _ = randomized_svd(
        _associations(counts), min(_DIMENSIONS, *counts.shape), random_state=seed
    )
    return unit(left * np.sqrt(values))


def mach5(problem: TextProblem) -> Array:
    """The angle says whether a pair is related, and an SVM on the distance along each dimension says how."""
    spaces = [_reduced(counts, problem.seed) for counts in (problem.filtered, problem.structured)]
    closeness = -sum(np.arccos(cosines(space, problem.pairs).clip(-1, 1)) for space in spaces)
    x, y = np.hstack(spaces)[problem.pairs].swapaxes(0, 1)
    distances, related = abs(x - y), problem.taught[problem.is_related]
    machine = LinearSVC(random_state=problem.seed).fit(distances[related], problem.relations[related])
    return problem.gated(np.asarray(closeness), machine.predict(distances[problem.asked]))


def root18(problem: TextProblem) -> Array:
    features = count_features(problem)
    forest = RandomForestClassifier(
        _TREES, class_weight="balanced", min_samples_leaf=3, random_state=problem.seed
    )
    return forest.fit(features[problem.taught], problem.relations).predict(features[problem.asked])


def count_features(problem: TextProblem) -> Array:
    """(pairs, 18)."""
    counts, (x, y) = problem.neighbours, problem.pairs.T
    weights, cells = _associations(counts), counts.tocoo()
    entropies = np.bincount(cells.row, entr(cells.data / counts.sum(axis=1)[cells.row]), counts.shape[0])
    sums, lengths = weights.sum(axis=1) + 1e-9, np.sqrt(weights.power(2).sum(axis=1)) + 1e-9
    columns = [
        problem.meetings,
        problem.meetings / np.sqrt(problem.frequencies[x] * problem.frequencies[y] + 1),
    ]
    for own in (np.log1p(problem.frequencies), entropies):
        columns += [own[x], own[y], own[x] - own[y]]
    inclusion = [
        (weights[one] * weights[other].sign()).sum(axis=1) / sums[one] for one, other in ((x, y), (y, x))
    ]
    columns += [*inclusion, (weights[x] * weights[y]).sum(axis=1) / (lengths[x] * lengths[y])]
    columns += [(weights[x].minimum(weights[y])).sum(axis=1) / sums[own] for own in (x, y)]
    columns.append((counts[x].sign() * counts[y].sign()).sum(axis=1))
    cells = weights.tocoo()
    ranks = rank_in_group(cells.row, -cells.data)
    for most in _BEST_CONTEXTS:  # how many of their best contexts they share, and how high those rank
        best = csr_array(((ranks < most) / np.sqrt(ranks + 1), (cells.row, cells.col)), counts.shape)
        columns += [(best[x].sign() * best[y].sign()).sum(axis=1), (best[x] * best[y]).sum(axis=1)]
    return np.column_stack(columns)

"""What a system is given, and the training that the neural ones share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from spherere.evaluation.baselines import Problem, best_threshold
from spherere.method.arrays import Array
from spherere.training.descent import descend, shuffled_batches
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingSession

_BATCH, _LEAST_STEPS, _MOST_STEPS, _WEIGHT_DECAY = 128, 200, 1500, 0.01


@dataclass(frozen=True)
class Paths:
    counts: csr_array  # (pairs, paths)
    nodes: Array  # (paths, longest, 4): lemma, part of speech, dependency and direction, from 1, and then 0
    turned: Array  # each path from its other end


@dataclass(frozen=True)
class TextProblem(Problem):
    """A table of pairs has the training pairs and then the scored ones. One of terms goes by `vectors`."""

    is_shared_task: bool
    paths: Paths
    meetings: Array  # (pairs,)
    frequencies: Array  # (terms,)
    neighbours: csr_array  # (terms, words) within a window
    filtered: csr_array  # (terms, words) one dependency away
    structured: csr_array  # (terms, words with their dependency)

    @property
    def pairs(self) -> Array:
        return np.concatenate([self.train, self.test])

    @property
    def taught(self) -> Array:
        return np.arange(len(self.train))

    @property
    def asked(self) -> Array:
        return len(self.train) + np.arange(len(self.test))

    @property
    def is_related(self) -> Array:
        return np.asarray(self.relations != self.unrelated)

    @property
    def classes(self) -> int:
        return int(self.relations.max()) + 1

    def ends(self) -> Tensor:
        """(pairs, 2, d), at a mean square of one."""
        return torch.from_numpy(self.vectors[self.pairs] * np.float32(self.vectors.shape[1] ** 0.5))

    def gated(self, relatedness: Array, relations: Array) -> Array:
        """`relations` of the scored pairs, where `relatedness` passes the threshold of best training F1."""
        if self.unrelated is None:
            return relations
        threshold = best_threshold(relatedness[self.taught], self.is_related)
        return np.where(relatedness[self.asked] >= threshold, relations, self.unrelated)


def fit(
    network: nn.Module, loss: Callable[[Array], Tensor], rows: Array, epochs: int, rate: float, seed: int
) -> None:
    steps = int(np.clip(epochs * len(rows) // _BATCH, _LEAST_STEPS, _MOST_STEPS))
    optimizer = Optimizer([(list(network.parameters()), rate)], _WEIGHT_DECAY)
    batches = shuffled_batches(rows, _BATCH, seed)
    descend(optimizer, batches, lambda batch, _: loss(batch), steps, seed, TrainingSession())
    network.eval()


def learnt(
    network: nn.Module,
    logits: Callable[[Array], Tensor],
    labels: Array,
    rows: Array,
    problem: TextProblem,
    epochs: int,
    rate: float,
) -> Array:
    """Every pair's probabilities, after training on the `labels` of `rows`."""
    targets = torch.from_numpy(labels.astype(np.int64))
    fit(
        network,
        lambda batch: nn.functional.cross_entropy(logits(batch), targets[batch]),
        rows,
        epochs,
        rate,
        problem.seed,
    )
    return outputs(logits, len(problem.pairs)).softmax(1).numpy()


def outputs(function: Callable[[Array], Tensor], count: int) -> Tensor:
    with torch.no_grad():
        return torch.cat(list(map(function, np.array_split(np.arange(count), count // 1024 + 1))))

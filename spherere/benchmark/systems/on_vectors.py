"""The networks that read only the two vectors: STM (Glavaš and Vulić, 2018), GHHH and CGSRC."""

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn

from spherere.benchmark.systems.problem import TextProblem, fit, learnt, outputs
from spherere.evaluation.baselines import cosines
from spherere.method.arrays import Array

_MAPS, _UNITS = 5, 100
_EPOCHS, _RATE, _DROPOUT = 30, 0.002, 0.5


def stm(problem: TextProblem) -> Array:
    torch.manual_seed(problem.seed)
    ends = problem.ends()
    maps = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(ends.shape[2], _MAPS * _UNITS), nn.Tanh())
    forms = nn.ParameterList([torch.eye(_UNITS).repeat(_MAPS, 1, 1)])
    head = nn.Sequential(nn.Linear(_MAPS, _UNITS), nn.Tanh(), nn.Linear(_UNITS, problem.classes))

    def logits(rows: Array) -> Tensor:
        x, y = maps(ends[rows]).unflatten(2, (_MAPS, _UNITS)).unbind(1)
        return head(torch.einsum("nki,kij,nkj->nk", x, forms[0], y) / _UNITS**0.5)

    network = nn.ModuleList([maps, forms, head])
    return learnt(network, logits, problem.relations, problem.taught, problem, _EPOCHS, _RATE)[
        problem.asked
    ].argmax(1)


def cgsrc(problem: TextProblem) -> Array:
    """The pair is a text of two words, under filters that span both, and max pooling."""
    torch.manual_seed(problem.seed)
    ends = problem.ends().mT
    network = nn.Sequential(
        nn.Conv1d(ends.shape[1], _UNITS, 2, padding=1),
        nn.ReLU(),
        nn.AdaptiveMaxPool1d(1),
        nn.Flatten(),
        nn.Dropout(_DROPOUT),
        nn.Linear(_UNITS, problem.classes),
    )
    found = learnt(
        network, lambda rows: network(ends[rows]), problem.relations, problem.taught, problem, _EPOCHS, _RATE
    )
    return found[problem.asked].argmax(1)


def ghhh(problem: TextProblem) -> Array:
    """Linear regression says whether a pair is related. A convolution with two heads says how."""
    torch.manual_seed(problem.seed)
    ends, is_related = problem.ends(), torch.from_numpy(problem.is_related)
    features = np.column_stack(
        [ends.prod(1).numpy() / ends.shape[2], cosines(problem.vectors, problem.pairs)]
    )
    regression = RidgeCV(np.logspace(-3, 2, 6)).fit(features[problem.taught], problem.is_related)
    network = nn.Sequential(
        nn.Conv1d(2, 8, 1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(_DROPOUT),
        nn.Linear(8 * ends.shape[2], _UNITS),
        nn.ReLU(),
        nn.Linear(_UNITS, 1 + problem.classes),
    )
    relations = torch.from_numpy(problem.relations).long()

    def loss(rows: Array) -> Tensor:
        logits, related = network(ends[rows]), is_related[rows].float()
        whether = nn.functional.binary_cross_entropy_with_logits(logits[:, 0], related)
        return (
            whether
            + (nn.functional.cross_entropy(logits[:, 1:], relations[rows], reduction="none") * related).mean()
        )

    fit(network, loss, problem.taught, _EPOCHS // 3, _RATE, problem.seed)
    how = outputs(lambda rows: network(ends[rows])[:, 1:], len(ends)).numpy()
    return problem.gated(regression.predict(features), how[problem.asked].argmax(1))

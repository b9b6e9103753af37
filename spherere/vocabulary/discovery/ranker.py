"""A small network that scores a term's candidates, and then again in the light of their relatives' scores.

It starts from weights that were learnt on WordNet, and is held near them, so that a vocabulary of a
hundred concepts can tune it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from spherere.method.arrays import Array, keyed_rng, rank_in_group
from spherere.storage.artifact import Artifact
from spherere.training.descent import descend
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingSession
from spherere.vocabulary.discovery.lists import Lists, Scored

KEPT = 8  # of each term's candidates for each question, beside any that are likely
_HIDDEN, _BATCH, _RATE = 48, 96, 0.007
_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 6, 30, 350
_TAUGHT_SHARE = 0.4  # of a list's candidates
_PULL = 35.0  # toward the start, against the loss of all the terms
_PAIR_LOSS, _OTHER_QUESTIONS = 0.3, 0.25
_LIKELY, _RULED_OUT = -3, -30.0


@dataclass(frozen=True)
class Ranker(Artifact):
    centre: Array
    spread: Array
    weights: Mapping[str, Array]


def fresh_ranker(lists: Lists, seed: int) -> Ranker:
    rng, features = keyed_rng(seed, "ranker"), lists.features[lists.candidates >= 0].astype(np.float32)
    columns, questions = features.shape[1], lists.right.shape[2]
    shapes = {
        "inner": (columns + 1, _HIDDEN),
        "context": (4 * _HIDDEN + 1, _HIDDEN),
        "direct": (columns + 1, questions),
        "first": (_HIDDEN + 1, questions),
        "second": (_HIDDEN + 1, questions),
    }
    weights = {
        name: rng.normal(0, 0.5 / shape[0] ** 0.5, shape).astype("f4") for name, shape in shapes.items()
    }
    return Ranker(features.mean(axis=0), np.sqrt(features.var(axis=0) + 0.01), weights)


def widened(start: Ranker, columns: int, questions: int) -> Ranker:
    """With silent weights for a vocabulary's own links, whose answers start as unlikely."""
    more, weights = columns - len(start.centre), dict(start.weights)
    for name in ("inner", "direct"):
        weights[name] = np.pad(weights[name], [(0, more), (0, 0)])
    others = questions - weights["direct"].shape[1]
    for name in ("direct", "first", "second"):
        weights[name] = np.pad(weights[name], [(0, 0), (0, others)])
    weights["direct"][0, questions - others :] = -5
    return Ranker(
        np.pad(start.centre, (0, more)), np.pad(start.spread, (0, more), constant_values=1), weights
    )


def _layer(inputs: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.linear(inputs, weights[1:].T, weights[0])


def _logits(weights: Mapping[str, Tensor], start: Ranker, lists: Lists) -> Tensor:
    """(terms, candidates, questions). Only the first question is asked of a candidate that is new too."""
    ties = torch.from_numpy(np.unpackbits(lists.ties, axis=2, count=lists.ties.shape[1])).float()
    inputs = (torch.from_numpy(lists.features) - torch.from_numpy(start.centre)) / torch.from_numpy(
        start.spread
    )
    ruled_out = torch.from_numpy(~_asked(lists))
    hidden = _layer(inputs, weights["inner"]).relu()
    first = _layer(inputs, weights["direct"]) + _layer(hidden, weights["first"])
    likely = first.masked_fill(ruled_out, _RULED_OUT)[..., 0].softmax(1)[..., None] * hidden
    context = weights["context"][1:].split(_HIDDEN)  # for itself, its parents, its children and all
    whole = torch.addmm(weights["context"][0], likely.sum(1), context[3])[:, None]
    mixed = hidden @ context[0] + (ties @ likely) @ context[1] + (ties.mT @ likely) @ context[2] + whole
    second = _layer(mixed.relu(), weights["second"])
    return (first + second).masked_fill(ruled_out, _RULED_OUT)


def _asked(lists: Lists) -> Array:
    is_first = np.arange(lists.right.shape[2]) == 0
    return (lists.candidates >= 0)[..., None] & (is_first | ~lists.is_new[..., None])


def shortened(start: Ranker, lists: Lists, seed: int) -> Lists:
    """The likelier part of each list, and a few of the rest. Plainly wrong candidates teach little."""
    logits = np.concatenate([_mean_logits([start], lists.take(rows)) for rows in _batches(lists)]).max(axis=2)
    priority = logits + keyed_rng(seed, "shortened").gumbel(size=logits.shape)
    return lists.narrowed(np.argsort(-priority, axis=1)[:, : round(_TAUGHT_SHARE * logits.shape[1])])


def _batches(lists: Lists) -> list[Array]:
    return np.array_split(np.arange(len(lists.terms)), len(lists.terms) // 128 + 1)


def _mean_logits(rankers: Sequence[Ranker], lists: Lists) -> Tensor:
    with torch.inference_mode():
        each = [
            _logits({name: torch.from_numpy(w) for name, w in one.weights.items()}, one, lists)
            for one in rankers
        ]
        return torch.stack(each).mean(0)


def tuned(
    start: Ranker,
    lists: Lists,
    rows: Array,
    seed: int,
    session: TrainingSession,
    most_steps: int = _MOST_STEPS,
) -> Ranker:
    """The loss is that of each pair, and of the right candidates' share among a term's."""
    if not (size := len(np.unique(lists.terms[rows]))):
        return start
    origin = {name: torch.from_numpy(array) for name, array in start.weights.items()}
    weights = {name: nn.Parameter(array.clone()) for name, array in origin.items()}
    importance = torch.tensor([1.0] + [_OTHER_QUESTIONS] * (lists.right.shape[2] - 1))

    def mean_loss(chosen: Array, _: np.random.Generator) -> Tensor:
        batch = lists.take(chosen)
        logits, right = _logits(weights, start, batch), torch.from_numpy(batch.right & _asked(batch))
        pairs = binary_cross_entropy_with_logits(logits, right.float(), reduction="none").sum(1)
        shares = logits.masked_fill(~right, _RULED_OUT).logsumexp(1) - logits.logsumexp(1)
        moved = sum((weights[name] - origin[name]).square().sum() for name in weights)
        return ((_PAIR_LOSS * pairs - shares * right.any(1)) @ importance).mean() + _PULL * moved / size

    steps = int(np.clip(_EPOCHS * len(rows) * most_steps // (_BATCH * _MOST_STEPS), _LEAST_STEPS, most_steps))
    chances = lists.weights[rows].astype(np.float64)
    batches = keyed_rng(seed, "lists").choice(rows, (steps, _BATCH), p=chances / chances.sum())
    descend(
        Optimizer([(list(weights.values()), _RATE)], 0), batches.__getitem__, mean_loss, steps, seed, session
    )
    return Ranker(start.centre, start.spread, {name: each.detach().numpy() for name, each in weights.items()})


def score(rankers: Sequence[Ranker], lists: Lists, numbers: Array) -> Scored:
    """By the rankers' mean logit; a concept counts by its best label. `numbers` tell the lists apart."""
    logits = _mean_logits(rankers, lists)
    shares, ranks = logits.log_softmax(1).numpy(), logits.neg().argsort(dim=1).argsort(dim=1).numpy()
    rows, places, questions = at = np.nonzero(_asked(lists) & ((ranks < KEPT) | (logits.numpy() > _LIKELY)))
    scored = Scored(
        numbers[rows].astype(np.int64),
        lists.terms[rows],
        lists.candidates[rows, places],
        lists.is_new[rows, places],
        questions.astype(np.int16),
        np.column_stack([logits.numpy()[at], shares[at]]),
        lists.right[at],
        lists.is_known[rows],
    )
    pairs = ((rows * lists.right.shape[2] + questions) * 2 + scored.is_new) << 32 | scored.candidates
    return scored.take(rank_in_group(pairs, -scored.signs[:, 0]) == 0)

"""Trains the feed-forward network, as the prior or as Algorithm 2's classifier."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spherere.method.arrays import Array, keyed_rng
from spherere.method.inputs import Dropout, Ends, Inputs
from spherere.method.network import Network, Recipe, TermReading, logits
from spherere.method.precision import mixed_precision
from spherere.training.descent import descend, shuffled_batches
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingRecord, TrainingSession

_SCALING_SAMPLE = 5000
_STEPS_APART = 50


@dataclass
class Examples:
    """`features(rows)` reads batch by batch, so they need not fit in memory."""

    classes: int
    labels: Array
    features: Callable[[Array], tuple[Array, Array | None]]  # dense inputs, and any logits to add to
    ends: Ends | None = None


def train_network(
    examples: Examples,
    rows: Array,
    recipe: Recipe,
    seed: int,
    session: TrainingSession,
    terms: TermReading | None = None,
) -> tuple[dict[str, Array], TrainingRecord]:
    """Fit to `rows`. Returns the weights as they are saved."""
    torch.manual_seed(seed)
    device = torch.device(session.device)
    sample = keyed_rng(seed, "scaling").permutation(rows)[:_SCALING_SAMPLE]
    dense, offset = examples.features(sample)
    network = Network(examples.classes, dense, recipe, terms).to(session.device)
    if offset is not None:
        network.start_silent()

    def mean_loss(batch: Array, rng: np.random.Generator) -> Tensor:
        dense, offset = examples.features(batch)
        inputs = Inputs(dense, examples.ends.take(batch) if examples.ends else None)
        dropout = Dropout(rng, recipe.dropout, recipe.term_dropout)
        with mixed_precision(device):
            scores = logits(network.weights(), inputs, dropout)[0].float()
        if offset is not None:
            scores = scores + torch.tensor(offset, device=session.device)
        targets = torch.tensor(examples.labels[batch], dtype=torch.int64, device=session.device)
        return torch.nn.functional.cross_entropy(scores, targets)

    # Ranks take the batches in turn. Their mean is less noisy, and can bear a higher rate.
    rank, size = session.collective.rank, session.collective.size
    optimizer = Optimizer([(list(network.parameters()), recipe.rate * size**0.5)], recipe.weight_decay)
    wanted = min(recipe.epochs * len(rows) // recipe.batch, recipe.max_steps) // size
    batches = shuffled_batches(rows, recipe.batch, seed)
    descent = descend(
        optimizer,
        lambda step: batches(step * size + rank),
        mean_loss,
        max(wanted, min(recipe.min_steps, recipe.max_steps)) if examples.classes > 1 else 1,
        seed,
        session,
        steps_apart=_STEPS_APART,
    )
    weights = {name: value.detach().cpu().numpy() for name, value in network.weights().items()}
    return weights, session.record(descent.losses, descent.rows_read, weights.values())

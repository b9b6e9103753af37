"""Trains the feed-forward network, as the prior or as Algorithm 2's classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spherere.config import Training
from spherere.method.arrays import Array, keyed_rng
from spherere.method.inputs import Dropout, Inputs
from spherere.method.network import Network, logits
from spherere.method.precision import mixed_precision
from spherere.training.descent import descend, shuffled_batches
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingSession, checksum

_SCALING_SAMPLE = 5000
_STEPS_APART = 50


@dataclass
class Examples:
    """Labelled pairs. `features(rows)` reads batch by batch, so they need not fit in memory."""

    term_vectors: Array
    subjects: Array
    objects: Array
    relations: Array
    features: Callable[[Array], tuple[Array, Array | None]]  # dense inputs, and any logits to add to


def train_network(
    examples: Examples,
    rows: Array,
    projections: Array,
    settings: Training,
    seed: int,
    session: TrainingSession,
    gap_scale: float = 0,
) -> tuple[dict[str, Array], dict[str, Any]]:
    """Fit to `rows`. Returns the weights as they are saved, and a record of the training."""
    torch.manual_seed(seed)
    device = torch.device(session.device)
    sample = keyed_rng(seed, "scaling").permutation(rows)[:_SCALING_SAMPLE]
    dense, offset = examples.features(sample)
    network = Network(projections, dense, settings, gap_scale).to(session.device)
    if offset is not None:
        network.start_silent()

    def mean_loss(batch: Array, rng: np.random.Generator) -> Tensor:
        dense, offset = examples.features(batch)
        inputs = Inputs(examples.term_vectors, examples.subjects[batch], examples.objects[batch], dense)
        dropout = Dropout(rng, settings.dropout, settings.term_dropout)
        with mixed_precision(device):
            scores = logits(network.weights(), inputs, dropout)[0].float()
        if offset is not None:
            scores = scores + torch.tensor(offset, device=session.device)
        targets = torch.tensor(examples.relations[batch], dtype=torch.int64, device=session.device)
        return torch.nn.functional.cross_entropy(scores, targets)

    # Ranks take the batches in turn. Their mean is less noisy, and can bear a higher rate.
    rank, size = session.collective.rank, session.collective.size
    optimizer = Optimizer([(list(network.parameters()), settings.rate * size**0.5)], settings.weight_decay)
    wanted = min(settings.epochs * len(rows) // settings.batch, settings.max_steps) // size
    batches = shuffled_batches(rows, settings.batch, seed)
    descent = descend(
        optimizer,
        lambda step: batches(step * size + rank),
        mean_loss,
        max(wanted, min(settings.min_steps, settings.max_steps)),
        seed,
        session,
        steps_apart=_STEPS_APART,
    )
    weights = {name: value.detach().cpu().numpy() for name, value in network.weights().items()}
    return weights, {
        **vars(descent),
        "resumed_at": session.resumed_at,
        "checksum": checksum(weights.values()),
    }

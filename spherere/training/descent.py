"""The one gradient-descent loop, for the prior, the classifier and the pair encoder."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spherere.method.arrays import Array, keyed_rng
from spherere.training.optimizer import Optimizer
from spherere.training.session import TrainingSession

_WARM_UP = 0.1
_CURVE_POINTS = 50


@dataclass
class Descent:
    losses: list[float]  # this rank's means over equal stretches of the steps
    rows_read: int


def descend(
    optimizer: Optimizer,
    batches: Callable[[int], Array],
    mean_loss: Callable[[Array, np.random.Generator], Tensor],
    steps: int,
    seed: int,
    session: TrainingSession,
    *,
    steps_apart: int = 0,
    max_norm: float | None = None,
) -> Descent:
    """`batches(step)` is this rank's own rows. The rate warms up, then falls linearly to zero.

    Ranks average their gradients at every step. A small network's step is quicker than that
    exchange, so with `steps_apart` they take so many alone and then average their whole state.
    """
    collective, gradients = session.collective, optimizer.gradients
    first_step, saved = session.restore()
    losses = saved.get("losses", torch.zeros(steps)).to(gradients.device)
    if saved:
        optimizer.state.copy_(saved.pop("state"))
    generator = (
        torch.cuda.default_generators[gradients.device.index]
        if gradients.is_cuda
        else torch.default_generator
    )
    rows_read = 0
    for step in range(first_step, steps):
        rng, rows = keyed_rng(seed, "dropout", collective.rank, step), batches(step)
        generator.manual_seed(int(rng.integers(2**62)))
        gradients.zero_()
        if len(rows):
            loss = mean_loss(rows, rng)
            loss.backward()
            losses[step] = loss.detach()
        if not steps_apart:
            collective.average(gradients)
        if max_norm:
            gradients *= (max_norm / gradients.dot(gradients).sqrt()).clamp(max=1)
        optimizer.step(step, min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP)))
        rows_read += len(rows)
        session.report(step + 1, steps)
        if steps_apart and collective.size > 1:
            if (steps - 1 - step) % steps_apart:
                continue
            collective.average(optimizer.state)
        if session.checkpoint_due():
            session.save(step + 1, {"losses": losses, "state": optimizer.state})
    stretches = losses.tensor_split(min(_CURVE_POINTS, steps))
    return Descent([round(float(stretch.mean()), 5) for stretch in stretches], rows_read)


def shuffled_batches(rows: Array, size: int, seed: int) -> Callable[[int], Array]:
    """Batch `step` of endless shuffled passes over `rows`."""
    per_epoch = -(-len(rows) // size)
    epochs: dict[int, list[Array]] = {}

    def batch(step: int) -> Array:
        epoch, place = divmod(step, per_epoch)
        if epoch not in epochs:
            epochs.clear()
            epochs[epoch] = np.array_split(keyed_rng(seed, "epoch", epoch).permutation(rows), per_epoch)
        return epochs[epoch][place]

    return batch

"""The one gradient-descent loop, for the prior, the classifier and the pair encoder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spherere.method.arrays import Array, keyed_rng
from spherere.training.session import TrainingSession

_WARM_UP = 0.1
_CURVE_POINTS = 50


@dataclass
class Descent:
    losses: list[float]  # means over equal stretches of the steps
    rows_read: int


def descend(
    optimizer: torch.optim.Optimizer,
    batches: Callable[[int], Array],
    summed_loss: Callable[[Array], Tensor],
    steps: int,
    seed: int,
    session: TrainingSession,
    max_norm: float | None = None,
) -> Descent:
    """Each rank takes its own rows of batch `step`, and the gradients are added up.

    So the number of workers changes the speed and not the optimisation. The rate warms up, then
    falls linearly to zero.
    """
    collective = session.collective
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    gradients = _flat_gradients(parameters)
    first_step, state = session.restore()
    losses = state.pop("losses", torch.zeros(steps)).to(gradients.device)
    if state:
        _load(optimizer, parameters, state)
    device = gradients.device
    generator = torch.cuda.default_generators[device.index] if gradients.is_cuda else torch.default_generator
    rows_read = 0
    for step in range(first_step, steps):
        generator.manual_seed(int(keyed_rng(seed, "dropout", collective.rank, step).integers(2**62)))
        scale = min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP))
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * scale
        batch = batches(step)
        own = batch[collective.rank :: collective.size]
        gradients.zero_()
        if len(own):
            loss = summed_loss(own) / len(batch)
            loss.backward()
            gradients[-1] = loss.detach()
        collective.add_up(gradients)
        losses[step] = gradients[-1]
        if max_norm:
            gradients *= (max_norm / gradients[:-1].dot(gradients[:-1]).sqrt()).clamp(max=1)
        optimizer.step()
        rows_read += len(own)
        if session.checkpoint_due():
            session.save(step + 1, {"losses": losses, **dict(_state(optimizer, parameters))})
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


def _flat_gradients(parameters: list[Tensor]) -> Tensor:
    """One buffer that every gradient is a view of, with the loss last: one exchange a step."""
    sizes = [parameter.numel() for parameter in parameters]
    flat = torch.zeros(sum(sizes) + 1, device=parameters[0].device)
    for parameter, part in zip(parameters, flat[:-1].split(sizes), strict=True):
        parameter.grad = part.view_as(parameter)
    return flat


def _state(optimizer: torch.optim.Optimizer, parameters: list[Tensor]) -> Iterator[tuple[str, Tensor]]:
    for number, parameter in enumerate(parameters):
        yield f"{number}.value", parameter
        for name, value in optimizer.state[parameter].items():
            yield f"{number}.{name}", value


def _load(optimizer: torch.optim.Optimizer, parameters: list[Tensor], state: dict[str, Tensor]) -> None:
    for key, saved in state.items():
        number, name = key.split(".")
        parameter = parameters[int(number)]
        if name == "value":
            parameter.data.copy_(saved)
        else:
            optimizer.state[parameter][name] = saved.to(parameter.device)

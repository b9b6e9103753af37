"""The feed-forward network of Algorithm 2, which also serves as the prior.

F(x, y) is linear in x and y, so a first layer F·W equals x·A + y·B and the |R|·d-wide features never
exist. W stays the parameter: A and B trained freely would be the Concat baseline.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from spherere.method.arrays import Array, log_softmax
from spherere.method.inputs import TERM_INPUTS, Dropout, Inputs, kept_units, term_inputs
from spherere.method.projection import two_projections

Weights = Mapping[str, Tensor]

_SPREAD_FLOOR = 0.1  # keeps a nearly constant feature from being blown up
_PROJECTION_GAIN = 2.5  # Adam moves every weight alike, so this lets two projections learn as five would
_BATCH = 1024  # pairs whose inputs stay in the cache


@dataclass(frozen=True)
class Recipe:
    """A network's shape, and how it is trained."""

    hidden: int
    epochs: int
    min_steps: int
    max_steps: int
    rate: float
    layers: int = 1
    batch: int = 512  # on each worker
    weight_decay: float = 0.5
    dropout: float = 0.35
    term_dropout: float = 0.4


@dataclass(frozen=True)
class TermReading:
    """How a network reads the term vectors: as the projection features F, and as |x - y|."""

    projections: Array
    projection_scale: float
    gap_scale: float = 0


def fold_projections(projections: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """A and B with F(x, y)·W = x·A + y·B. `projections` holds every Mₘ side by side."""
    return projections @ weight, -weight.view(-1, len(projections), weight.shape[1]).sum(dim=0)


def logits(weights: Weights, inputs: Inputs, dropout: Dropout | None = None) -> Tensor:
    """(members, n, |R|) from a stack of networks whose first layers stand side by side."""
    device = weights["bias"].device
    first = torch.addmm(weights["bias"], torch.from_numpy(inputs.dense).to(device).float(), weights["dense"])
    if sizes := [len(weights[name]) for name in TERM_INPUTS if name in weights]:
        assert inputs.ends is not None
        terms = torch.from_numpy(term_inputs(inputs.ends, sizes[0], dropout)).to(device)
        for name, values in zip(TERM_INPUTS, terms, strict=True):
            if name in weights:
                first.addmm_(values.to(first.dtype), weights[name].to(first.dtype))
    units = first.unflatten(1, (int(weights["members"]), -1)).transpose(0, 1)
    for layer in range(sum(name.startswith("weight") for name in weights)):
        hidden = nn.functional.gelu(units)
        if dropout:
            hidden = hidden * torch.from_numpy(kept_units(hidden.shape, dropout)).to(hidden)
        units = torch.baddbmm(weights[f"bias{layer}"], hidden, weights[f"weight{layer}"])
    return units


class Network(nn.Module):
    """The trainable form. `weights()` gives the form that predicts, and that is saved."""

    projections: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, classes: int, dense_sample: Array, recipe: Recipe, terms: TermReading | None) -> None:
        super().__init__()
        widths = [*[recipe.hidden] * recipe.layers, classes] if recipe.hidden else [classes]
        sample = torch.tensor(dense_sample, dtype=torch.float32)
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("spread", (sample - self.mean).square().mean(dim=0).sqrt() + _SPREAD_FLOOR)
        self.terms, first = terms, {}
        if terms:
            dimension = terms.projections.shape[1]
            self.register_buffer(
                "projections", torch.tensor(np.hstack(list(two_projections(terms.projections))))
            )
            first["projection"] = _random(2 * dimension, widths[0])
            first["projection"].data /= _PROJECTION_GAIN
            if terms.gap_scale:
                first["gap"] = _random(dimension, widths[0])
        self.first = nn.ParameterDict(first | {"dense": _random(sample.shape[1], widths[0])})
        self.bias = nn.Parameter(torch.zeros(widths[0]))
        self.later = nn.ParameterDict()
        for layer, (size, width) in enumerate(pairwise(widths)):
            self.later[f"weight{layer}"] = _random(1, size, width)
            self.later[f"bias{layer}"] = nn.Parameter(torch.zeros(1, 1, width))

    def start_silent(self) -> None:
        """Begin with logits of zero, for a network that corrects another's."""
        last = [weight for name, weight in self.later.items() if name == f"weight{len(self.later) // 2 - 1}"]
        for weight in last or self.first.values():
            nn.init.zeros_(weight)

    def weights(self) -> dict[str, Tensor]:
        dense = self.first["dense"] / self.spread[:, None]
        weights = {
            "members": torch.tensor(1),
            "dense": dense,
            "bias": self.bias - self.mean @ dense,
            **self.later,
        }
        if self.terms:
            scale = _PROJECTION_GAIN * self.terms.projection_scale
            folded = fold_projections(self.projections, self.first["projection"])
            weights["subject"], weights["object"] = (side * scale for side in folded)
            if self.terms.gap_scale:
                weights["gap"] = self.first["gap"] * self.terms.gap_scale
        return weights


def _random(*shape: int) -> nn.Parameter:
    bound = max(shape[-2], 1) ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def stack_members(members: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Several networks as one, so that an ensemble costs one wide product."""
    stacked = {
        name: np.concatenate([member[name] for member in members], axis=_member_axis(name))
        for name in members[0]
        if name != "members"
    }
    return {**stacked, "members": np.array(len(members))}


def unstack_members(stack: Mapping[str, Array]) -> list[dict[str, Array]]:
    count = int(stack["members"])
    parts = {name: np.split(array, count, _member_axis(name)) for name, array in stack.items() if array.ndim}
    return [
        {"members": np.array(1), **{name: part[at] for name, part in parts.items()}} for at in range(count)
    ]


def _member_axis(name: str) -> int:
    return 0 if name[-1].isdigit() else -1


def as_weights(arrays: Mapping[str, Array], device: str = "cpu") -> Weights:
    return {name: torch.tensor(array, device=device).contiguous() for name, array in arrays.items()}


def log_probabilities(weights: Weights, inputs: Inputs, offset: Array | None = None) -> Array:
    """(n, |R|): the members' mean logits plus `offset`, normalised."""
    with torch.inference_mode():
        parts = [
            logits(weights, inputs.take(slice(start, start + _BATCH)))
            for start in range(0, max(len(inputs.dense), 1), _BATCH)
        ]
        scores = torch.cat(parts, dim=1).cpu().mean(dim=0)
    return log_softmax(scores.numpy() if offset is None else scores.numpy() + offset)


def to_float32(halves: Array) -> Array:
    """torch converts half floats several times faster than NumPy."""
    return torch.from_numpy(halves).float().numpy()


def to_float16(floats: Array) -> Array:
    return torch.from_numpy(floats).half().numpy()

"""The feed-forward network of Algorithm 2, which also serves as the prior.

F(x, y) is linear in x and y, so a first layer F·W equals x·A + y·B and the |R|·d-wide features never
exist. W stays the parameter: A and B trained freely would be the Concat baseline.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from spherere.config import Training
from spherere.method.arrays import Array, unit

Weights = Mapping[str, Tensor]

_SPREAD_FLOOR = 0.1  # keeps a nearly constant feature from being blown up


class Inputs(NamedTuple):
    """A batch. `subjects` and `objects` are rows of `vectors`, so a term is multiplied once."""

    vectors: Tensor  # (terms, d)
    subjects: Tensor
    objects: Tensor
    dense: Tensor  # (n, columns)


def network_inputs(
    vectors: Array, subjects: Array, objects: Array, dense: Array, device: str = "cpu"
) -> Inputs:
    """Gather a batch. Term vectors are scaled so that a component's mean square is one."""
    distinct, rows = np.unique(np.concatenate([subjects, objects]), return_inverse=True)
    scaled = unit(vectors[distinct]) * np.float32(vectors.shape[1] ** 0.5)
    arrays = (scaled, *np.split(rows, 2), dense.astype(np.float32, copy=False))
    return Inputs(*(torch.from_numpy(array).to(device) for array in arrays))


def fold_projections(projections: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """A and B with F(x, y)·W = x·A + y·B. `projections` is (d, |R|·d): every Mₘ side by side."""
    return projections @ weight, -weight.view(-1, len(projections), weight.shape[1]).sum(dim=0)


def logits(weights: Weights, inputs: Inputs, dropout: float = 0, term_dropout: float = 0) -> Tensor:
    """(members, n, |R|) from a stack of networks whose first layers stand side by side."""
    first = torch.addmm(weights["bias"], inputs.dense, weights["dense"])
    if "subject" in weights:
        for name, rows in (("subject", inputs.subjects), ("object", inputs.objects)):
            if term_dropout:
                first = torch.addmm(first, _dropped(inputs.vectors[rows], term_dropout), weights[name])
            else:
                distinct, places = rows.unique(return_inverse=True)
                first += (inputs.vectors[distinct] @ weights[name]).index_select(0, places)
    if "gap" in weights:
        gap = (
            (inputs.vectors.index_select(0, inputs.subjects) - inputs.vectors.index_select(0, inputs.objects))
            .abs_()
            .sub_(1)
        )
        first = torch.addmm(first, _dropped(gap, term_dropout), weights["gap"])
    units = first.unflatten(1, (int(weights["members"]), -1)).transpose(0, 1)
    for layer in range(sum(name.startswith("weight") for name in weights)):
        hidden = _dropped(nn.functional.gelu(units), dropout)
        units = torch.baddbmm(weights[f"bias{layer}"], hidden, weights[f"weight{layer}"])
    return units


def _dropped(values: Tensor, share: float) -> Tensor:
    """Dropout from one random byte a value: torch's own draws take longer than the layer."""
    if not share:
        return values
    words = torch.randint(-(2**63), 2**63 - 1, (values.numel() // 8 + 1,), device=values.device)
    cut = min(round(share * 256), 255)
    kept = words.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * (kept * (256 / (256 - cut)))


class Network(nn.Module):
    """The trainable form. `weights()` gives the form that predicts, and that is saved."""

    projections: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(
        self, projections: Array, dense_sample: Array, settings: Training, gap_scale: float = 0
    ) -> None:
        super().__init__()
        relations, dimension, _ = projections.shape
        widths = [settings.hidden] * settings.layers * bool(settings.hidden) + [relations]
        sample = torch.tensor(dense_sample, dtype=torch.float32)
        self.register_buffer("projections", torch.tensor(np.hstack(list(projections))))
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("spread", (sample - self.mean).square().mean(dim=0).sqrt() + _SPREAD_FLOOR)
        self.scales = {"projection": settings.projection_scale, "gap": gap_scale, "dense": 1.0}
        inputs = {"projection": relations * dimension, "gap": dimension, "dense": sample.shape[1]}
        self.first = nn.ParameterDict(
            {name: _random(size, widths[0]) for name, size in inputs.items() if self.scales[name]}
        )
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
        if "projection" in self.first:
            folded = fold_projections(self.projections, self.first["projection"])
            weights["subject"], weights["object"] = (side * self.scales["projection"] for side in folded)
        if "gap" in self.first:
            weights["gap"] = self.first["gap"] * self.scales["gap"]
        return weights


def _random(*shape: int) -> nn.Parameter:
    bound = max(shape[-2], 1) ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def stack_members(members: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Several networks as one, so that an ensemble costs one wide product."""
    stacked = {
        name: np.concatenate([member[name] for member in members], axis=0 if name[-1].isdigit() else -1)
        for name in members[0]
        if name != "members"
    }
    return {**stacked, "members": np.array(len(members))}


def as_weights(arrays: Mapping[str, Array], device: str = "cpu") -> Weights:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def log_probabilities(
    weights: Weights, inputs: Inputs, offset: Array | None = None, members: Array | None = None
) -> Array:
    """(n, |R|): the members' mean logits, or one member's per pair, plus `offset`, normalised."""
    with torch.inference_mode():
        scores = logits(weights, inputs).cpu()
        scores = scores.mean(dim=0) if members is None else scores[members, np.arange(len(members))]
        return (scores if offset is None else scores + torch.from_numpy(offset)).log_softmax(dim=1).numpy()


def to_float32(halves: Array) -> Array:
    """torch converts half floats several times faster than NumPy."""
    return torch.from_numpy(halves).float().numpy()

"""Each term's place among the labelled terms: its nearest ones, and how crowded it is there."""

import numpy as np
import torch
from numba import njit

from spherere.method.arrays import Array, unit
from spherere.method.space import SCALE

MAX_REFERENCE_TERMS = 16_384
NEAR_TERMS = 48
_RANKED_TERMS = 64
_SHARPNESS, _HALF_TRUST = 5, 0.7  # a near term's weight is exp(sharpness · (cosine - half trust))


def neighbourhoods(vectors: Array, nodes: Array, node_vectors: Array, reference: Array) -> dict[str, Array]:
    """Compare terms with the `reference` nodes. A term is not its own neighbour, seen or not."""
    others = torch.from_numpy(unit(node_vectors[reference]))
    count = max(min(_RANKED_TERMS, len(reference) - 1), 1)
    parts = []
    for start in range(0, len(vectors), 512):
        rows = slice(start, start + 512)
        cosines = torch.from_numpy(unit(vectors[rows])) @ others.T
        places = np.searchsorted(reference, nodes[rows]).clip(max=len(reference) - 1)
        own = np.flatnonzero(reference[places] == nodes[rows])
        cosines[own, places[own]] = 0
        mean = cosines.mean(dim=1)
        spread = (
            (torch.linalg.vector_norm(cosines, dim=1) ** 2 / len(reference) - mean**2).clamp(min=0).sqrt()
        )
        cosines[own, places[own]] = -1
        parts.append((*cosines.topk(count), mean, spread))
    top, nearest, means, spreads = (torch.cat(part).numpy() for part in zip(*parts, strict=True))
    weights = np.exp(_SHARPNESS * (top[:, :NEAR_TERMS] - _HALF_TRUST))
    return {
        "near": reference[nearest[:, :NEAR_TERMS]].astype(np.int32),
        "near_weights": weights / (weights.sum(axis=1, keepdims=True) + 1),
        "top_cosines": top,
        "cosine_moments": np.stack([means, spreads], axis=1),
    }


@njit(cache=True)
def part_cosines(vectors: Array, bounds: Array, subjects: Array, objects: Array) -> Array:
    """(n, parts): the cosine of each pair's int8 vectors within each range of columns."""
    cosines = np.empty((len(subjects), len(bounds) - 1), np.float32)
    for row in range(len(subjects)):
        for part in range(len(bounds) - 1):
            columns = slice(bounds[part], bounds[part + 1])
            cosines[row, part] = cosine(vectors[subjects[row], columns], vectors[objects[row], columns])
    return cosines


@njit(cache=True, inline="always")
def cosine(x: Array, y: Array) -> float:
    total = np.int32(0)
    for axis in range(len(x)):
        total = np.int32(total + np.int32(x[axis]) * np.int32(y[axis]))
    return float(total) / SCALE**2

"""Top-k similar relation retrieval (the paper's Table 6)."""

from collections.abc import Sequence

import numpy as np
import torch

from spherere.method.arrays import Array, unit


def nearest_others(vectors: Array, count: int) -> Array:
    """(n, count): each row's nearest other rows by cosine."""
    directions = torch.from_numpy(unit(vectors))
    nearest = []
    for start in range(0, len(directions), 1024):
        cosines = directions[start : start + 1024] @ directions.T
        cosines.diagonal(start).fill_(-2)
        nearest.append(cosines.topk(min(count, len(directions) - 1)).indices)
    return torch.cat(nearest).numpy()


def average_precision(
    vectors: Array, relations: Array, ranks: Sequence[int] = (1, 5, 10)
) -> dict[str, float]:
    """AP@k: the mean share of a pair's k nearest other pairs that have its relation."""
    same = relations[nearest_others(vectors, max(ranks))] == relations[:, None]
    return {f"ap@{rank}": float(same[:, :rank].mean()) for rank in ranks}


def chance_precision(relations: Array) -> float:
    counts = np.unique(relations, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / (len(relations) * (len(relations) - 1)))

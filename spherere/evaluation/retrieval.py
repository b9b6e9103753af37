"""Top-k similar relation retrieval (the paper's Table 6)."""

from collections.abc import Sequence

import numpy as np

from spherere.method.arrays import Array
from spherere.method.neighbours import nearest_rows


def average_precision(
    vectors: Array, relations: Array, ranks: Sequence[int] = (1, 5, 10)
) -> dict[str, float]:
    """AP@k: the mean share of a pair's k nearest other pairs that have its relation."""
    _, nearest, _ = nearest_rows(vectors, vectors, np.arange(len(vectors)), min(max(ranks), len(vectors) - 1))
    same = relations[nearest] == relations[:, None]
    return {f"ap@{rank}": float(same[:, :rank].mean()) for rank in ranks}


def chance_precision(relations: Array) -> float:
    counts = np.unique(relations, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / (len(relations) * (len(relations) - 1)))

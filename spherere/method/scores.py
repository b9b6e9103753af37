"""Precision, recall and F1, as the CogALex-V shared task defines them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from spherere.method.arrays import Array

CALIBRATION_BINS = 15
Scores = dict[str, Any]  # as they stand in metrics.json


def confusion_matrix(gold: Array, predicted: Array, relations: int) -> Array:
    """Rows are gold relations and columns are predicted ones."""
    cells = gold.astype(np.int64) * relations + predicted
    return np.bincount(cells, minlength=relations**2).reshape(relations, relations)


def score_confusion(confusion: Array, relations: Sequence[str], ignore: Collection[str] = ()) -> Scores:
    """Scores per relation and weighted by support.

    Ignored relations leave the average only: their pairs still lower the others' precision.
    """
    right, support, claimed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    measures = {
        "precision": right / np.maximum(claimed, 1),
        "recall": right / np.maximum(support, 1),
        "f1": 2 * right / np.maximum(claimed + support, 1),
    }
    weights = support * [relation not in ignore for relation in relations]
    return {
        **{name: float(values @ weights / max(weights.sum(), 1)) for name, values in measures.items()},
        "support": int(weights.sum()),
        "relations": {
            relation: {
                **{name: float(values[at]) for name, values in measures.items()},
                "support": int(support[at]),
            }
            for at, relation in enumerate(relations)
        },
    }


def score_relations(confusion: Array, relations: Sequence[str], unrelated: int | None) -> Scores:
    """`score_confusion`, and where there is an unrelated class both CogALex-V subtasks' measures."""
    scores = score_confusion(confusion, relations)
    if unrelated is not None:
        scores["f1_without_unrelated"] = score_confusion(confusion, relations, [relations[unrelated]])["f1"]
        scores["related_f1"] = _related_f1(confusion, unrelated)
    return scores


def _related_f1(confusion: Array, unrelated: int) -> float:
    """CogALex-V subtask 1: F1 of telling related pairs from unrelated ones."""
    related = np.arange(len(confusion)) != unrelated
    found = confusion[np.ix_(related, related)].sum()
    return float(2 * found / max(confusion[related].sum() + confusion[:, related].sum(), 1))


def calibration_bins(confidence: Array, right: Array) -> Array:
    """(3, bins): pairs, summed confidence and right answers, in bins of equal width. They add up."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return np.stack(
        [np.bincount(bins, weights, CALIBRATION_BINS) for weights in (None, confidence, right)]
    ).astype(float)


def calibration_error(bins: Array) -> float:
    """Expected calibration error."""
    return float(np.abs(bins[1] - bins[2]).sum() / max(bins[0].sum(), 1))

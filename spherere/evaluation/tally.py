"""Counts over a block's answers, which add up over blocks, files and runs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from spherere.inference.answers import Answerer, Answers
from spherere.method.arrays import Array
from spherere.method.scores import calibration_bins, calibration_error, score_confusion, score_relations
from spherere.storage.labelled import Labels

Tally = dict[str, float]

_BY_UNSEEN_TERMS = ("both_seen", "one_unseen", "both_unseen", "in_training")


def tally_block(answers: Answers, gold: Array, has_label: Array) -> Tally:
    """`gold` is -1 where a row has no label, or one that training lacked."""
    relations = answers.probabilities.shape[1]
    tally: Tally = dict(
        pairs=len(gold),
        undecided=int(answers.undecided.sum()),
        strange=int(answers.strange.sum()),
        listed=int(answers.listed.sum()),
        in_training=int(answers.in_training.sum()),
        missing_vector=int(answers.missing_vector.sum()),
        **{each.name.lower(): int((answers.answered_by == each).sum()) for each in Answerer},
        unseen_terms=int(answers.unseen_terms.sum(dtype=np.int64)),
    )
    tally.update({f"predicted {at}": int(count) for at, count in enumerate(np.bincount(answers.relations))})
    truth = np.where(gold < 0, relations, gold)[has_label]  # a strange label is a class of its own
    shape = (len(_BY_UNSEEN_TERMS), relations + 1, relations + 1)
    groups = np.where(answers.in_training, len(_BY_UNSEEN_TERMS) - 1, answers.unseen_terms)
    cells = np.ravel_multi_index((groups[has_label], truth, answers.relations[has_label]), shape)
    tally.update(
        {
            f"cell {cell}": int(count)
            for cell, count in zip(*np.unique(cells, return_counts=True), strict=True)
        }
    )
    judged = ~answers.listed[has_label]
    bins = calibration_bins(
        answers.confidence[has_label][judged], (answers.relations[has_label] == truth)[judged]
    )
    tally.update({f"bin {at}": value for at, value in enumerate(bins.ravel().tolist()) if value})
    return tally


def add_up(tallies: Iterable[Tally]) -> Tally:
    total: Tally = defaultdict(int)
    for tally in tallies:
        for name, count in tally.items():
            total[name] += count
    return total


def _array(tally: Tally, name: str, shape: tuple[int, ...]) -> Array:
    array = np.zeros(shape)
    for key, value in tally.items():
        if key.startswith(f"{name} "):
            array.flat[int(key.split()[1])] = value
    return array


def summarise(tally: Tally, labels: Labels) -> dict[str, Any]:
    """The collection's part of `metrics.json`."""
    relations, count = list(labels.relations), len(labels.relations)
    summary: dict[str, Any] = {
        "pairs": tally["pairs"],
        "predicted": {relation: tally[f"predicted {at}"] for at, relation in enumerate(relations)},
        **{name: tally[name] for name in ("undecided", "missing_vector", "strange", "listed", "in_training")},
        "answered_by": {each.name.lower(): tally[each.name.lower()] for each in Answerer},
        "unseen_term_share": tally["unseen_terms"] / max(2 * tally["pairs"], 1),
    }
    groups = _array(tally, "cell", (len(_BY_UNSEEN_TERMS), count + 1, count + 1)).astype(np.int64)
    if not groups.any():
        return summary
    if groups[:, count].any():
        relations.append("(not in training)")
    groups = groups[:, : len(relations), : len(relations)]
    bins = _array(tally, "bin", calibration_bins(np.zeros(0), np.zeros(0)).shape)
    shared = {
        "by_terms": {
            name: score_confusion(group, relations)
            for name, group in zip(_BY_UNSEEN_TERMS, groups, strict=True)
            if group.any()
        },
        "calibration_error": calibration_error(bins),
        "calibration_bins": bins.tolist(),
    }
    summary["scores"] = _scores(groups.sum(axis=0), relations, labels.unrelated) | shared
    if groups[:-1].any():  # of the pairs that training does not hold
        summary["new_scores"] = _scores(groups[:-1].sum(axis=0), relations, labels.unrelated) | shared
    return summary


def _scores(confusion: Array, relations: list[str], unrelated: int | None) -> dict[str, Any]:
    majority = np.zeros_like(confusion)
    majority[:, confusion.sum(axis=1).argmax()] = confusion.sum(axis=1)
    return score_relations(confusion, relations, unrelated) | {
        "majority_f1": score_confusion(majority, relations)["f1"],
        "confusion": confusion.tolist(),
    }

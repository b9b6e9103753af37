"""Scores a file of predictions against a gold file, by the CogALex-V shared task's rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from spherere.errors import InputError
from spherere.method.scores import confusion_matrix, score_confusion
from spherere.storage.labelled import (
    commonest_spellings,
    label_counts,
    label_key,
    merged_labels,
    usual_unrelated,
)
from spherere.storage.location import Location
from spherere.storage.output import MANIFEST, OutputFolder
from spherere.storage.pairs import read_table
from spherere.storage.settings import Input
from spherere.storage.terms import encode_terms

_USUAL = Input(uris="text")  # scoring looks no term up, so ids serve as well as words


def score_files(
    gold: str, predicted: str, ignore: Sequence[str], settings: Input, unrelated: Sequence[str] | None = None
) -> dict[str, Any]:
    """`settings` describe the gold file. The predictions are tried in the usual layout first."""
    settings = settings.model_copy(update={"uris": "text"})
    truth = read_table([gold], settings, labelled=True)
    claims = _read_predictions(predicted, settings, truth)
    spellings = commonest_spellings(label_counts(truth["relation"]))
    if spellings.keys() <= {"true", "false"}:  # subtask 1: the F1 of TRUE
        spellings = {"true": "TRUE", "false": "FALSE"} | spellings
        ignore = ignore or ["false"]
    # A model trained on random-n and random-v answers `random` for both.
    claimed = commonest_spellings(label_counts(claims["relation"]))
    merged = [name for name in usual_unrelated(spellings) if name in claimed][:1]
    labels = merged_labels(gold, spellings, unrelated or merged)
    spellings = {label_key(name): name for name in labels.relations}
    numbers = labels.numbers(claims["relation"])
    known = ", ".join(labels.relations)
    problems = _mismatch(truth, claims)
    if (numbers < 0).any():
        row = int(np.argmax(numbers < 0))
        problems.append(
            (
                row,
                f"{_place(claims, row)}: the label {claims['relation'][row].as_py()!r} is not in the gold "
                f"file, which has {known}.",
            )
        )
    if problems:
        raise InputError(min(problems, key=lambda problem: problem[0])[1])
    if strange := [label for label in ignore if label_key(label) not in spellings]:
        raise InputError(f"--ignore {strange[0]}: the gold file has no such label, only {known}.")
    ignored = [spellings[label_key(label)] for label in ignore]
    confusion = confusion_matrix(labels.numbers(truth["relation"]), numbers, len(labels.relations))
    return score_confusion(confusion, labels.relations, ignored) | {"ignored": ignored, "pairs": len(truth)}


def _read_predictions(url: str, settings: Input, truth: pa.Table) -> pa.Table:
    folder = OutputFolder(Location.of(url))
    if (folder.root / MANIFEST).exists():
        return read_table([part.url for part in folder.prediction_parts()], _USUAL, labelled=True)
    if settings != _USUAL:
        try:
            claims = read_table([url], _USUAL, labelled=True)
            if not _mismatch(truth.slice(0, 1), claims.slice(0, 1)):
                return claims
        except InputError:
            pass  # it is in the gold file's layout
    return read_table([url], settings, labelled=True)


def _place(table: pa.Table, row: int) -> str:
    return f"{table['file'][row]}, line {table['line'][row]}"


def _pair(table: pa.Table, row: int) -> str:
    return f"({table['subject'][row]}, {table['object'][row]})"


def _mismatch(truth: pa.Table, claims: pa.Table) -> list[tuple[int, str]]:
    """The first row at which the two do not hold the same pair, if there is one."""
    shared = min(len(truth), len(claims))
    both = pa.concat_tables([truth.slice(0, shared), claims.slice(0, shared)])
    _, _, subjects, objects = encode_terms(both["subject"], both["object"])
    differs = (subjects[:shared] != subjects[shared:]) | (objects[:shared] != objects[shared:])
    if differs.any():
        row = int(np.argmax(differs))
        return [
            (
                row,
                f"{_place(claims, row)}: has {_pair(claims, row)} where {_place(truth, row)} has "
                f"{_pair(truth, row)}. Both must hold the same pairs in the same order.",
            )
        ]
    if len(truth) != len(claims):
        longer, other = (truth, claims) if len(truth) > shared else (claims, truth)
        return [
            (
                shared,
                f"{_place(longer, shared)}: {_pair(longer, shared)} is not in {other['file'][0]}, which "
                f"ends after {shared:,} pairs.",
            )
        ]
    return []

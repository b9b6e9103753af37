"""What the corpus says of the labelled pairs, and of a collection's."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spherere.corpus.counts import Query, Statistics, check_terms
from spherere.corpus.patterns import PatternSpace, fit_patterns, meetings_in
from spherere.corpus.pieces import Piece, Text
from spherere.corpus.scan import Asked, scan, scan_piece
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.terms import Texts, find
from spherere.terms.labelled import Labelled
from spherere.terms.new_terms import TermList, distinct_terms

_MOST_FITTED = 50_000  # pairs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wanted(Artifact):
    """Pairs to look for, as rows of their terms. `Labelled` and `PairBlock` hold these arrays too."""

    keys: Array
    texts: Texts
    subjects: Array
    objects: Array


@dataclass(frozen=True)
class TextCoverage:
    words: int
    terms_found: float  # shares of the labelled terms and pairs
    pairs_met: float


def labelled_text(
    runner: Runner, text: Text, pieces: Sequence[Piece], pairs: Stored[Labelled]
) -> tuple[Statistics, TextCoverage]:
    statistics = scan(runner, pieces, runner.one(list_wanted, [pairs], text.language), 0)
    space, coverage = runner.one(learn_patterns, pairs, statistics, text.language, text.names)
    if not coverage.pairs_met:
        raise InputError(
            f"{text.files[0]}: no sentence of the corpus holds both terms of any labelled pair, so nothing "
            "can be learnt from it. Give text about these terms, or leave out --corpus."
        )
    log.info(
        "The corpus has %s words, with %.0f%% of the labelled terms and %.0f%% of the pairs",
        f"{coverage.words:,}",
        100 * coverage.terms_found,
        100 * coverage.pairs_met,
    )
    return replace(statistics, space=space), coverage


def collection_text(
    runner: Runner,
    pieces: Sequence[Piece],
    blocks: Sequence[Stored[Any]],
    space: Stored[PatternSpace],
    quotes: int,
) -> Statistics | None:
    if not blocks:
        runner.keep(scan_piece)  # for when more text arrives
        return None
    asked = runner.one(list_wanted, blocks, space.load().language[0])
    return replace(scan(runner, pieces, asked, quotes), space=space)


@stage("Listing what to look for in the text")
def list_wanted(task: Task, files: Sequence[Stored[Any]], language: str) -> Asked:
    terms, count = distinct_terms([]), 0
    for block in (Stored(Wanted, each.file).load() for each in files):
        if len(new := np.flatnonzero(find(terms.keys, block.keys) < 0)):
            terms = distinct_terms([terms, TermList(block.keys, block.texts).take(new)])
        check_terms(len(terms.keys))
        count += len(block.subjects)
    query = Query.of_terms(terms.keys, terms.texts[:], language, count)
    for block in (Stored(Wanted, each.file).load() for each in files):
        query.want(block.keys, block.subjects, block.objects)
    return Asked.saved(task, query)


@stage("Finding the labelled pairs' patterns")
def learn_patterns(
    task: Task, pairs: Stored[Labelled], statistics: Statistics, language: str, names: Sequence[str]
) -> tuple[Stored[PatternSpace], TextCoverage]:
    labelled, evidence = pairs.load(), statistics.open()
    numbers, rows = evidence.numbers(labelled.keys), labelled.training
    x, y = numbers[labelled.subjects[rows]], numbers[labelled.objects[rows]]
    met = np.flatnonzero(meetings_in(evidence.patterns(x, y)))
    counts = evidence.patterns(x[met[:_MOST_FITTED]], y[met[:_MOST_FITTED]], words=True)
    space = PatternSpace(*fit_patterns(counts), Texts([language]), Texts(list(names)))
    found = float(np.mean(evidence.frequencies[numbers] > 0))
    return task.save(space), TextCoverage(evidence.words, found, len(met) / len(rows))

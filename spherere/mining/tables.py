"""The sheets that `mine` writes, which `discover` and `predict` read as they are."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from spherere.corpus import Mining
from spherere.corpus.counts import Evidence, Statistics
from spherere.corpus.meetings import ADJACENT, NARROWER, NEAR, SAME
from spherere.method.arrays import Array, rank_in_group
from spherere.mining.ranking import Candidates, final_scores
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.location import Location
from spherere.storage.predictions import write_sheet
from spherere.storage.terms import Texts

_LEAST_MEETINGS = 2


@stage("Writing the terms, definitions and pairs")
def write_sheets(
    task: Task, stored: Stored[Candidates], statistics: Statistics, settings: Mining
) -> tuple[Location, Stored[Candidates], dict[str, int]]:
    """Their folder, the chosen terms, and how many rows each has."""
    candidates, evidence = stored.load(), statistics.open()
    scores = final_scores(candidates, evidence)
    chosen = np.argsort(-scores, kind="stable")[: settings.terms]
    terms = candidates.terms.strings.cast(pa.string())

    rows, quotes = evidence.definitions(chosen)
    defined = dict(zip(rows.tolist(), quotes.sentences[:], strict=True))
    sheets = {
        "terms": pa.table({
            "term": terms.take(chosen),
            "definition": [defined.get(row, "") for row in range(len(chosen))],
            "frequency": evidence.frequencies[chosen].astype(np.int64),
            "score": scores[chosen].round(2),
        }),
        "definitions": pa.table({
            "term": terms.take(chosen[rows]),
            "definition": quotes.sentences.strings.cast(pa.string()),
            "file": quotes.sources.strings.cast(pa.string()),
            "line": quotes.lines,
        }),
        "pairs": _pairs(terms, chosen, evidence, settings.partners),
    }  # fmt: skip
    for name, sheet in sheets.items():
        write_sheet(sheet, task.folder / f"{name}.tsv", header=True)
    kept = task.save(Candidates(Texts(candidates.terms.strings.take(chosen)), scores[chosen]))
    return task.folder, kept, {name: len(sheet) for name, sheet in sheets.items()}


def _pairs(terms: pa.Array, chosen: Array, evidence: Evidence, partners: int) -> pa.Table:
    """Those that a sentence states come first, then those that share a head, then those that meet most."""
    x, y, counts = evidence.partners(10 * partners)
    kept = np.isin(x, chosen) & np.isin(y, chosen)
    x, y, counts = x[kept], y[kept], counts[kept]
    stated = np.flatnonzero(counts[:, NARROWER] + counts[:, SAME] * (x > y))
    stated = stated[np.argsort(-counts[stated][:, [NARROWER, SAME]].sum(axis=1), kind="stable")]
    strength = counts[:, NEAR] / np.sqrt(evidence.frequencies[x] * evidence.frequencies[y])
    strength *= (counts[:, NEAR] >= _LEAST_MEETINGS) & (counts[:, NEAR] > counts[:, ADJACENT])
    near = np.flatnonzero((rank_in_group(x, -strength) < partners) & (strength > 0))
    near = near[np.argsort(-strength[near], kind="stable")]
    by_head = chosen[_by_head(terms.take(chosen).to_pylist())]
    pairs = np.concatenate(
        [np.stack([x[stated], y[stated]], axis=1), by_head, np.stack([x[near], y[near]], axis=1)]
    )
    first = np.sort(np.unique(pairs, axis=0, return_index=True)[1])
    x, y = pairs[first].T
    rows, _, quotes = evidence.quotes(x, y)
    sentences = dict(zip(rows[::-1].tolist(), quotes.sentences[:][::-1], strict=True))
    return pa.table({
        "subject": terms.take(x),
        "object": terms.take(y),
        "sentence": pa.array([sentences.get(row, "") for row in range(len(x))], pa.string()),
    })  # fmt: skip


def _by_head(terms: Sequence[str]) -> Array:
    """Each term with every other that it ends in."""
    places = {tuple(term.lower().split()): place for place, term in enumerate(terms)}
    pairs = [
        (place, places[words[at:]])
        for words, place in places.items()
        for at in range(1, len(words))
        if words[at:] in places
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)

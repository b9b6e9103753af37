"""Checks a sheet of labelled pairs, adds unrelated ones, and splits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from spherere.config import Config
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.method.space import embed, fit_space
from spherere.method.splits import PARTS, lexical_split, random_split
from spherere.stages.progress import in_turn
from spherere.storage.cache import cache_folder
from spherere.storage.labelled import Labels, find_labels, label_key, labels_named
from spherere.storage.reviews import settled
from spherere.storage.terms import encode_terms
from spherere.terms.sources import resolve_source, vectors_by_source
from spherere.terms.sources.coverage import checked_coverage, coverage_of
from spherere.vocabulary import negatives
from spherere.vocabulary.directions import find_directions
from spherere.vocabulary.sheet import Sheet

RATIOS = {"classify": 1.0, "discover": 4.0}  # unrelated pairs per related one
_EXAMPLES = 10
_TERMS_AT_ONCE = 512


@dataclass(frozen=True)
class Prepared:
    parts: dict[str, pa.Table]
    summary: dict[str, Any]


def prepare(
    table: pa.Table, config: Config, purpose: str | None, ratio: float | None, split: str | None
) -> Prepared:
    """Repeats are dropped. A pair with two labels is reported and keeps both, since both may hold."""
    table = settled(table, config.relations, config.unrelated)
    present = {label_key(label) for label in table["relation"].unique().to_pylist()}
    named = config.unrelated or ()
    # Pairs that are about to be added may bring the first name with them.
    is_new = bool(purpose and named) and not labels_named(named[0], present)
    labels = find_labels(table, named[1:] if is_new else named)
    if purpose and labels.unrelated is None:
        labels = Labels((*labels.relations, named[0] if named else "unrelated"), len(labels.relations))
    texts, keys, subjects, objects = encode_terms(table["subject"], table["object"], config.input)
    terms = texts.to_pylist()
    all_edges = np.stack([subjects, objects, labels.numbers(table["relation"])], axis=1)
    kept = np.sort(np.unique(all_edges, axis=0, return_index=True)[1])
    edges, rows = all_edges[kept], table.take(kept)
    summary = {
        "pairs": len(table),
        "terms": len(terms),
        "duplicates": len(table) - len(kept),
        **_conflicts(edges, rows),
    }
    result = pa.table(
        {
            "subject": rows["subject"],
            "object": rows["object"],
            "relation": pa.array(labels.relations).take(edges[:, 2]),
        }
    )
    if purpose:
        related = edges[edges[:, 2] != labels.unrelated]
        if not len(related):
            raise InputError(f"{table['file'][0]}: holds no related pairs.")
        sheet = Sheet(terms, related, find_directions(labels, edges, config.relations))
        count = round((ratio or RATIOS[purpose]) * len(related))
        added = (
            negatives.for_classifying(sheet, count, config.seed)
            if purpose == "classify"
            else negatives.for_discovery(
                sheet, _vectors(terms, config), count, config.discovery.candidates, config.seed
            )
        )
        added = added[~np.isin(added @ [len(terms), 1], edges[:, :2] @ np.array([len(terms), 1]))]
        spellings = pa.chunked_array([*table["subject"].chunks, *table["object"].chunks]).take(
            np.unique(np.concatenate([subjects, objects]), return_index=True)[1]
        )
        unrelated = pa.repeat(labels.relations[labels.unrelated or 0], len(added))
        result = pa.concat_tables(
            [result, pa.table([*map(spellings.take, added.T), unrelated], result.column_names)]
        )
        edges = np.concatenate([edges, np.column_stack([added, np.full(len(added), labels.unrelated)])])
        summary |= {
            "added": len(added),
            "directions": dict(zip(labels.relations, sheet.directions.directions, strict=True)),
        }
    summary["relations"] = dict(
        zip(labels.relations, np.bincount(edges[:, 2], minlength=len(labels.relations)).tolist(), strict=True)
    )
    if split is None:
        return Prepared({"train": result}, summary)
    places = {"random": random_split, "lexical": lexical_split}[split](
        keys[edges[:, 0]], keys[edges[:, 1]], config.seed
    )
    parts = {part: result.filter(places == number) for number, part in enumerate(PARTS)}
    return Prepared(parts, summary | {"between_parts": int((places < 0).sum())})


def _conflicts(edges: Array, rows: pa.Table) -> dict[str, Any]:
    _, pairs, counts = np.unique(edges[:, :2], axis=0, return_inverse=True, return_counts=True)
    disputed = np.flatnonzero(counts > 1)
    examples = [
        rows.filter(pairs == pair).select(["file", "line", "subject", "object", "relation"]).to_pylist()
        for pair in disputed[:_EXAMPLES]
    ]
    return {"conflicts": len(disputed), "conflict_examples": examples}


def _vectors(terms: Sequence[str], config: Config) -> Array:
    """The vectors that `run` will give these terms."""
    cache = cache_folder(config.job.cache)
    sources = [resolve_source(name, config.terms, cache) for name in config.terms.vectors]
    starts = in_turn("Finding the terms' vectors", range(0, len(terms), _TERMS_AT_ONCE), "batches")
    shards = [vectors_by_source(sources, terms[start : start + _TERMS_AT_ONCE], cache) for start in starts]
    raw = list(map(np.concatenate, zip(*shards, strict=True)))
    checked_coverage([coverage_of(terms, raw)], sources, "labelled", config.terms.min_coverage)
    return embed(fit_space(raw, config.terms.dimension), raw).vectors

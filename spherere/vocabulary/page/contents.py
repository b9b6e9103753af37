"""What the page embeds: the tables as columns, with numbers in place of repeated text.

A node is a row of the known concepts or, counting on from there, of the terms.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere import __version__
from spherere.method.arrays import Array
from spherere.vocabulary.results import PATH_SEPARATOR, REVIEW_HEADER

_SHOWN = ("vocabulary", "language", "wording", "thresholds", "expected_precision", "hidden_terms")


def contents(
    suggestions: pa.Table, terms: pa.Table, concepts: pa.Table, summary: Mapping[str, Any]
) -> dict[str, Any]:
    shown = json.dumps({name: summary.get(name) for name in _SHOWN})
    return {
        "version": __version__,
        "identity": _identity(terms, concepts, summary),
        "header": REVIEW_HEADER,
        "separator": PATH_SEPARATOR,
        "summary": json.loads(shown, parse_constant=lambda _: None),  # a browser reads no NaN
        "concepts": {name: concepts[name].to_pylist() for name in concepts.column_names},
        "terms": {
            "term": terms["term"].to_pylist(),
            "status": _coded(terms["status"]),
            "concept": _nodes(terms["concept"], terms["concept_id"], terms, concepts).tolist(),
            "definition": terms["definition"].to_pylist(),
        },
        "suggestions": _suggestions(suggestions, terms, concepts),
    }


def _identity(terms: pa.Table, concepts: pa.Table, summary: Mapping[str, Any]) -> str:
    """Names the decisions in the browser's storage. Settings and scores are left out, so reruns keep them."""
    inputs = [summary.get("language"), terms["term"].sort().to_pylist(), concepts["id"].sort().to_pylist()]
    return hashlib.sha256(json.dumps([summary.get("vocabulary"), *inputs]).encode()).hexdigest()[:16]


def _suggestions(table: pa.Table, terms: pa.Table, concepts: pa.Table) -> dict[str, Any]:
    """Those of term i are the rows from `starts[i]` to `starts[i + 1]`, best first."""
    # A known concept may be spelled as the term is, so the ids count too.
    is_subject = pc.and_(
        pc.equal(table["term"], table["subject"]),
        pc.or_(table["subject_id"].is_null(), pc.not_equal(table["term"], table["object"])),
    )
    others = _nodes(
        pc.if_else(is_subject, table["object"], table["subject"]),
        pc.if_else(is_subject, table["object_id"], table["subject_id"]),
        terms,
        concepts,
    )
    owners = _rows(table["term"], terms["term"])
    kept = np.flatnonzero((owners >= 0) & (others >= 0))
    order = kept[np.argsort(owners[kept], kind="stable")]
    supporters = table["supported_by"].take(order)
    sentences = table["sentence"].take(order).to_pylist() if "sentence" in table.column_names else []
    return {
        "starts": _starts(np.bincount(owners[order], minlength=len(terms))),
        "other": others[order].tolist(),
        "role": _coded(table["role"].take(order)),
        "relation": _coded(table["relation"].take(order)),
        "turned": (~is_subject.to_numpy()[order]).astype(int).tolist(),
        "thousandths": np.rint(1000 * table["confidence"].to_numpy()[order]).astype(int).tolist(),
        "sentences": {at: text for at, text in enumerate(sentences) if text},
        "supporters": _coded(pc.list_flatten(supporters)),
        "supporterStarts": _starts(pc.list_value_length(supporters).fill_null(0).to_numpy()),
    }


def _nodes(labels: pa.ChunkedArray, ids: pa.ChunkedArray, terms: pa.Table, concepts: pa.Table) -> Array:
    """The known concept with that id or, without an id, the term with that label; -1 if there is none."""
    new = _rows(labels, terms["term"])
    new = np.where(new < 0, -1, new + len(concepts))
    return np.where(ids.is_null().to_numpy(), new, _rows(ids, concepts["id"]))


def _rows(values: pa.ChunkedArray, among: pa.ChunkedArray) -> Array:
    return pc.index_in(values, among.combine_chunks()).fill_null(-1).to_numpy()


def _starts(counts: Array) -> list[int]:
    return [0, *np.cumsum(counts).tolist()]


def _coded(column: pa.ChunkedArray) -> dict[str, list[Any]]:
    coded = column.combine_chunks().dictionary_encode()
    return {"names": coded.dictionary.to_pylist(), "codes": coded.indices.to_numpy().tolist()}

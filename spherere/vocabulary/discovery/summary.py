"""What a discovery job says of its own results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.method.arrays import Array
from spherere.method.scores import Scores

_THRESHOLDS = (0.9, 0.8, 0.7, 0.5, 0.3)
_TOPS = (10, 100, 1000)
_STATUSES = ("new concept", "label", "known", "unreadable")


def unplaced_terms(suggestions: pa.Table, terms: pa.Table, good: float) -> pa.ChunkedArray:
    placed = suggestions["term"].filter(pc.greater_equal(suggestions["confidence"], good)).combine_chunks()
    return terms["term"].filter(
        pc.and_(pc.invert(pc.is_in(terms["term"], placed)), pc.not_equal(terms["status"], "known"))
    )


def summarise(suggestions: pa.Table, terms: pa.Table, rehearsed: Mapping[str, Sequence[Array]]) -> Scores:
    """`rehearsed` holds each relation's confidences for hidden concepts.

    Confidence is already fitted to those and to the kind of list, so its mean is the precision to expect.
    """
    confidence, relations = (suggestions[name].to_numpy() for name in ("confidence", "relation"))
    statuses = terms["status"].to_numpy()
    thresholds: list[dict[str, Any]] = [
        {
            "relation": relation,
            "confidence": least,
            "suggestions": len(above),
            "precision": float(above.mean()),
            "rehearsed": sum(int((each >= least).sum()) for each in rehearsed[relation]),
        }
        for relation in rehearsed
        for least in _THRESHOLDS
        if len(above := confidence[(relations == relation) & (confidence >= least)])
    ]
    return {
        "terms": len(terms),
        "statuses": {status: int(np.sum(statuses == status)) for status in _STATUSES},
        "suggestions": len(suggestions),
        "expected_precision": {
            str(top): float(confidence[:top].mean()) for top in _TOPS if top <= len(confidence)
        },
        "thresholds": thresholds,
    }

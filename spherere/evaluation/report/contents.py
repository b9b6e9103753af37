"""What each section of the report shows. Every one is bounded, whatever the size of the run."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from spherere.components.prior import TrainingPairs
from spherere.evaluation.report.charts import chart
from spherere.evaluation.report.layout import layout
from spherere.inference.files import ModelFiles
from spherere.inference.one_way import frame_of
from spherere.method.arrays import Array, keyed_rng, pair_keys, rank_in_group
from spherere.storage.predictions import column_vectors
from spherere.terms.artifacts import TermGraph

_LISTED = 15
_MAP_PAIRS = 400  # of each kind
_MATRIX_RELATIONS = 40
_THRESHOLDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def confusion(scores: dict[str, Any]) -> dict[str, Any]:
    matrix, names = np.array(scores["confusion"]), list(scores["relations"])
    shown = np.sort(np.argsort(-matrix.sum(axis=1), kind="stable")[:_MATRIX_RELATIONS])
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    return {
        "names": [names[at] for at in shown],
        "rows": [[(int(matrix[gold, at]), float(shares[gold, at])) for at in shown] for gold in shown],
        "left_out": len(names) - len(shown),
    }


def _right(sample: pa.Table) -> Array:
    return np.equal(sample["predicted"].to_numpy(), sample["gold"].to_numpy())


def thresholds(sample: pa.Table) -> dict[str, Any]:
    """Precision against coverage where there are gold labels, and coverage alone elsewhere."""
    scored = sample.filter(pc.greater_equal(sample["gold"], 0))
    pairs = scored if len(scored) else sample
    confidence, right = pairs["confidence"].to_numpy(), _right(pairs)

    def row(threshold: float) -> tuple[float, float, float | None]:
        kept = confidence >= threshold
        return (
            threshold,
            float(kept.mean()),
            float(right[kept].mean()) if len(scored) and kept.any() else None,
        )

    fine = [
        row(threshold)
        for threshold in np.unique(np.quantile(confidence, np.linspace(0, 0.98, 50), method="lower"))
    ]
    cuts, coverage, precision = (np.array(column) for column in zip(*fine, strict=True))
    tips = [
        f"confidence ≥ {cut:.3f}: {share:.0%} of pairs" + (f", precision {value:.3f}" if len(scored) else "")
        for cut, share, value in fine
    ]
    values = precision if len(scored) else cuts
    floor = min(float(np.floor(values.min() * 5)) / 5, 0.8)
    return {
        "rows": list(map(row, _THRESHOLDS)),
        "chart": chart(
            coverage,
            values,
            tips,
            ("share of pairs kept", "precision" if len(scored) else "least confidence"),
            (floor, 1),
        ),
        "scored": bool(len(scored)),
    }


def calibration(scores: dict[str, Any]) -> Markup:
    bins = np.array(scores["calibration_bins"])
    pairs, confidence, right = bins[:, bins[0] >= min(5, bins[0].max())]
    tips = [
        f"{n:,.0f} pairs: confidence {c / n:.2f}, right {r / n:.2f}"
        for n, c, r in zip(pairs, confidence, right, strict=True)
    ]
    return chart(confidence / pairs, right / pairs, tips, ("confidence", "share right"), diagonal=True)


def _balanced(relations: Array) -> Array:
    """Rows for the map, a pair of each relation in turn."""
    priority = keyed_rng(0, "map").random(len(relations))
    return np.argsort(rank_in_group(relations, priority), kind="stable")[:_MAP_PAIRS]


def sphere_map(sample: pa.Table, model: ModelFiles) -> list[dict[str, Any]]:
    """The paper's Figure 6. Labelled pairs are placed from their held-out priors, as new ones are."""
    known, graph = model.part(TrainingPairs).load(), model.part(TermGraph).load()
    texts, rows = known.texts, _balanced(known.relations)
    subjects, objects = known.subjects[rows], known.objects[rows]
    keys = pair_keys(graph.keys[subjects], graph.keys[objects])
    priors = np.exp(known.log_prior[rows].astype(np.float32))
    others = sample.take(_balanced(sample["predicted"].to_numpy()))
    vectors = np.vstack(
        [
            frame_of(model).fold_in(graph.node_vectors, subjects, priors, keys),
            column_vectors(others["vector"]),
        ]
    )
    places = layout(vectors)
    described = zip(
        texts[subjects] + others["subject"].to_pylist(),
        texts[objects] + others["object"].to_pylist(),
        [model.relations[number] for number in known.relations[rows]] + others["relation"].to_pylist(),
        places.tolist(),
        strict=True,
    )
    return [
        {
            "subject": subject,
            "object": object_,
            "relation": relation,
            "x": x,
            "y": y,
            "labelled": at < len(rows),
        }
        for at, (subject, object_, relation, (x, y)) in enumerate(described)
    ]


def confident_errors(sample: pa.Table, model: ModelFiles) -> list[tuple[str, str, str, str, float]]:
    """The paper's Table 7."""
    wrong = sample.filter(~_right(sample) & (sample["gold"].to_numpy() >= 0))
    worst = wrong.sort_by([("confidence", "descending")]).slice(0, _LISTED).to_pylist()
    return [
        (
            row["subject"],
            row["object"],
            model.labels.relations[row["gold"]],
            row["relation"],
            row["confidence"],
        )
        for row in worst
    ]


def doubtful_labels(model: ModelFiles) -> list[tuple[str, str, str, str, float]]:
    """Training pairs whose label the prior, which was kept from them, finds least likely."""
    known = model.part(TrainingPairs).load()
    texts, believed = known.texts, known.log_prior.argmax(axis=1)
    rows = np.flatnonzero(believed != known.relations)
    rows = rows[np.argsort(known.log_prior[rows, known.relations[rows]], kind="stable")[:_LISTED]]
    return [
        (
            texts[known.subjects[row]],
            texts[known.objects[row]],
            model.relations[known.relations[row]],
            model.relations[believed[row]],
            float(np.exp(known.log_prior[row].max())),
        )
        for row in rows
    ]

"""`predict` with a pair encoder, beside the transformers pipeline on the same backbone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import spherere
from benchmarks import measure
from benchmarks.inputs import SMALL_MODEL, among_switched, related_pairs
from benchmarks.speed.bench import Bench, Row
from spherere.storage.vectors.source import hub_source

_LABELLED, _STEPS = 100_000, 200
_TIMED_SAMPLE, _SCORED_SAMPLE = 2000, 1000
# A collection's share of unrelated pairs, and its size. Every doubtful pair costs 10 ms or more of a core.
_COLLECTIONS = ((0.95, 1_000_000), (0.5, 50_000))


def _pipeline(model: Path, pairs: Path) -> tuple[float, None]:
    import transformers

    transformers.logging.set_verbosity_error()
    loaded, table = spherere.Model.load(model), pq.read_table(pairs)
    folder = hub_source(loaded.config.encoder.model).folder.url
    classify = transformers.pipeline("text-classification", folder, batch_size=64)
    sample = table.slice(0, _TIMED_SAMPLE).to_pylist()
    texts = [f" {row['subject']} <mask> {row['object']}" for row in sample]
    texts.sort(key=lambda text: len(classify.tokenizer(text)["input_ids"]))  # so that batches pad little
    return measure.timed(lambda: classify(texts))[0] * len(table) / len(sample), None


def _f1_kept(model: Path, pairs: Path, share: float) -> tuple[float, str]:
    """F1 less the unrelated class, which would hide any loss; and with the encoder on every pair."""
    from sklearn.metrics import f1_score

    table = pq.read_table(pairs)
    gold = table["relation"].to_numpy()
    kinds = [np.flatnonzero((gold == "unrelated") == kind) for kind in (True, False)]
    rows = np.concatenate([kind[:_SCORED_SAMPLE] for kind in kinds])
    weights = np.concatenate(
        [np.full(len(kind[:_SCORED_SAMPLE]), len(kind) / len(kind[:_SCORED_SAMPLE])) for kind in kinds]
    )
    related, scores = sorted(set(gold) - {"unrelated"}), []
    for settings in ({}, {"encoder.sure_above": 1}):
        loaded = spherere.Model.load(model, settings={"decision.unrelated_share": share, **settings})
        guesses = loaded.predict(table.take(rows))
        scores.append(
            f1_score(gold[rows], guesses, labels=related, average="weighted", sample_weight=weights)
        )
    return 0, "F1 {:.3f}, and in full {:.3f}".format(*scores)


def accurate_rows(bench: Bench) -> Iterator[Row]:
    folder, related, rng = bench.folder / "accurate", related_pairs(), np.random.default_rng(0)
    model, taught = folder / "run/model", _LABELLED
    if not model.exists():
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(among_switched(related.slice(0, taught // 2), taught, rng), folder / "train.parquet")
        pq.write_table(related.slice(0, 100), folder / "few.parquet")
        measure.command(
            "run",
            "--preset=accurate",
            f"--train={folder}/train.parquet",
            f"--pairs={folder}/few.parquet",
            f"--vectors={SMALL_MODEL}",
            f"--set=encoder.max_steps={_STEPS}",
            "--set=held_out=0.03",
            f"--output={folder}/run",
        )
    for share, size in _COLLECTIONS:
        pairs, size = folder / f"{share}.parquet", size // bench.shrink
        pq.write_table(
            among_switched(related.slice(taught, round((1 - share) * size)), size, np.random.default_rng(1)),
            pairs,
        )
        ours = measure.command(
            "predict", f"--model={model}", f"--pairs={pairs}", f"--set=decision.unrelated_share={share}",
            f"--output={bench.fresh('accurate')}",
        )  # fmt: skip
        peer, kept = (
            measure.function(_pipeline, model, pairs),
            measure.function(_f1_kept, model, pairs, share),
        )
        yield Row(
            f"predict, accurate, {size:,} pairs, {share:.0%} unrelated",
            ours,
            "transformers",
            peer,
            kept.result,
        )

"""`predict` with a pair encoder, beside the transformers pipeline on the same backbone."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

import spherere
from benchmarks import measure
from benchmarks.inputs import SMALL_MODEL, among_switched, related_pairs
from benchmarks.speed.bench import Bench, Row
from spherere.components.encoder import Encoder
from spherere.method.precision import has_bfloat16
from spherere.storage.cache import cache_folder
from spherere.terms.sources.encoder_source import EncoderSource

_LABELLED, _STEPS = 100_000, 200
_TIMED_SAMPLE, _RELATED_SAMPLE, _UNRELATED_SAMPLE = 2000, 1000, 2000
_NEVER, _HASTY, _DEFAULT = 0.01, 0.6, Encoder().sure_above
# A collection's share of unrelated pairs, and its size at each `encoder.sure_above`. A doubtful pair
# takes over 20 ms of a core, so where many are in doubt the collection is small.
_COLLECTIONS = {0.95: {_HASTY: 1_000_000, _DEFAULT: 20_000}, 0.5: {_HASTY: 20_000, _DEFAULT: 20_000}}


def _pipeline(model: Path, table: pa.Table) -> tuple[float, None]:
    """Seconds a pair, once the model is loaded. It reads only our shortest view."""
    import transformers

    transformers.logging.set_verbosity_error()
    folder = EncoderSource.named(
        spherere.Model.load(model).config.encoder.model, cache_folder(None), "mean"
    ).folder.url
    dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    classify = transformers.pipeline(
        "text-classification", folder, batch_size=64, dtype=dtype, model_kwargs={"use_kernels": False}
    )
    sample = table.to_pylist()
    texts = [f" {row['subject']} <mask> {row['object']}" for row in sample]
    texts.sort(key=lambda text: len(classify.tokenizer(text)["input_ids"]))  # so that batches pad little
    return measure.timed(lambda: classify(texts))[0] / len(sample), None


def _f1_by_threshold(model: Path, share: float) -> tuple[float, dict[float, float]]:
    """F1 less the unrelated class, which would hide any loss. At 1 the encoder reads every pair."""
    from sklearn.metrics import f1_score

    size = _RELATED_SAMPLE + _UNRELATED_SAMPLE
    table = _collection(_UNRELATED_SAMPLE / size, size)
    gold, scores = table["relation"].to_numpy(), {}
    weights = np.where(gold == "unrelated", share / _UNRELATED_SAMPLE, (1 - share) / _RELATED_SAMPLE)
    for threshold in (_NEVER, _HASTY, _DEFAULT, 1):
        settings = {"decision.unrelated_share": share, "encoder.sure_above": threshold}
        guesses = spherere.Model.load(model, settings=settings).predict(table)
        related = sorted(set(gold) - {"unrelated"})
        scores[threshold] = f1_score(gold, guesses, labels=related, average="weighted", sample_weight=weights)
    return 0, scores


def _collection(share: float, size: int) -> pa.Table:
    related = related_pairs().slice(_LABELLED, round((1 - share) * size))
    return among_switched(related, size, np.random.default_rng(1))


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
            "--set=features.probes=false",
            "--set=held_out=0.03",
            f"--output={folder}/run",
        )
    for share, sizes in _COLLECTIONS.items():
        peer = measure.function(_pipeline, model, _collection(share, _TIMED_SAMPLE))
        f1 = measure.function(_f1_by_threshold, model, share).result
        for threshold, size in sizes.items():
            size, pairs, output = size // bench.shrink, folder / "pairs.parquet", bench.fresh("accurate")
            pq.write_table(_collection(share, size), pairs)
            ours = measure.command(
                "predict", f"--model={model}", f"--pairs={pairs}", f"--output={output}",
                f"--set=decision.unrelated_share={share}", f"--set=encoder.sure_above={threshold}",
            )  # fmt: skip
            read = json.loads((output / "metrics.json").read_text())["answered_by"]["encoder"] / size
            yield Row(
                f"predict, accurate, {size:,} pairs, {share:.0%} unrelated, sure above {threshold}",
                ours,
                "transformers",
                replace(peer, seconds=peer.seconds * size),
                f"{read:.1%} to the encoder; F1 {f1[threshold]:.3f}, all {f1[1]:.3f}, none {f1[_NEVER]:.3f}",
            )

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
from spherere.method.precision import has_bfloat16
from spherere.storage.cache import cache_folder
from spherere.terms.sources.encoder_source import EncoderSource

_LABELLED, _STEPS = 100_000, 200
_TIMED_SAMPLE, _RELATED_SAMPLE = 2000, 500
_SETTINGS = {
    "default": {},
    "hasty": {"encoder.sure_above": 0.8, "encoder.lead": 0},
    "thorough": {"encoder.lead": None, "decision.dismiss_below": 0},
    "no encoder": {"encoder.sure_above": 0.01},
}
# A collection's share of unrelated pairs, its size, and the settings that are timed. A reading takes about
# 20 ms of a core, so where many pairs are in doubt the collection is small.
_COLLECTIONS = ((0.95, 1_000_000, ["default"]), (0.5, 10_000, ["default", "hasty"]))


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


def _f1_by_settings(model: Path, share: float) -> tuple[float, dict[str, float]]:
    """F1 less the unrelated class, which would hide any loss."""
    from sklearn.metrics import f1_score

    table, scores = _collection(share, round(_RELATED_SAMPLE / (1 - share))), {}
    gold = table["relation"].to_numpy()
    for name, settings in _SETTINGS.items():
        guesses = spherere.Model.load(model, settings=settings).predict(table)
        scores[name] = f1_score(gold, guesses, labels=sorted(set(gold) - {"unrelated"}), average="weighted")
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
            "--set=encoder.least_gain=null",
            "--set=features.probes=false",
            "--set=held_out=0.03",
            f"--output={folder}/run",
        )
    for share, full_size, timed in _COLLECTIONS:
        size, pairs = full_size // bench.shrink, folder / "pairs.parquet"
        pq.write_table(_collection(share, size), pairs)
        peer = measure.function(_pipeline, model, _collection(share, _TIMED_SAMPLE))
        f1 = measure.function(_f1_by_settings, model, share).result
        options = [f"--model={model}", f"--pairs={pairs}"]
        measure.command(  # so that the terms are cached
            "predict", *options, "--set=encoder.sure_above=0.01", f"--output={bench.fresh('accurate')}"
        )
        for name in timed:
            output = bench.fresh("accurate")
            settings = [f"--set={key}={value}" for key, value in _SETTINGS[name].items()]
            ours = measure.command("predict", *options, *settings, f"--output={output}")
            read = json.loads((output / "metrics.json").read_text())["answered_by"]["encoder"] / size
            yield Row(
                f"predict, accurate, {size:,} pairs, {share:.0%} unrelated, {name}",
                ours,
                "transformers",
                replace(peer, seconds=peer.seconds * size),
                f"terms cached; {read:.1%} to the encoder; F1 {f1[name]:.3f}, "
                f"thorough {f1['thorough']:.3f}, no encoder {f1['no encoder']:.3f}",
            )

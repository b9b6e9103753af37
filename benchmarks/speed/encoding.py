"""New terms' vectors, beside sentence-transformers' `encode`, each on one core."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks import measure
from benchmarks.inputs import related_pairs
from benchmarks.speed.bench import Bench, Row
from spherere.config import Config
from spherere.storage.cache import cache_folder
from spherere.terms import TERMS_PER_SHARD
from spherere.terms.sources.encoder_source import EncoderSource

_TERMS, _TRIED_TERMS, _BATCH_SIZES = 100_000, 512, (32, 64, 128, 256)


def some_terms(count: int) -> list[str]:
    terms = sorted(related_pairs()["subject"].unique().to_pylist())
    return np.random.default_rng(0).choice(terms, count, replace=False).tolist()


def _ours(name: str, terms: list[str]) -> tuple[float, None]:
    """As a task does it: a shard at a time, into the cache."""
    torch.set_num_threads(1)
    source = EncoderSource.named(name, cache_folder(None))
    shards = [terms[start : start + TERMS_PER_SHARD] for start in range(0, len(terms), TERMS_PER_SHARD)]
    with tempfile.TemporaryDirectory() as cache:
        source.vectors(["loads the model"], Path(cache), "cpu")
        return measure.timed(lambda: [source.vectors(each, Path(cache), "cpu") for each in shards])[0], None


def their_encoding(name: str, terms: list[str]) -> tuple[float, int]:
    """With the batch size that is quickest on a sample."""
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    source = EncoderSource.named(name, cache_folder(None))
    model = SentenceTransformer(source.folder.url, device="cpu")

    def seconds(terms: list[str], size: int) -> float:
        return measure.timed(lambda: model.encode(terms, prompt=source.prefix or None, batch_size=size))[0]

    seconds(terms[:32], 32)
    best = min(_BATCH_SIZES, key=lambda size: seconds(terms[:_TRIED_TERMS], size))
    return seconds(terms, best), best


def encoding_rows(bench: Bench) -> Iterator[Row]:
    terms = some_terms(_TERMS // bench.shrink)
    for name in Config().terms.vectors:
        peer = measure.function(their_encoding, name, terms)
        work = f"{len(terms):,} new terms, {name.rpartition('/')[2]}"
        yield Row(work, measure.function(_ours, name, terms), "encode", peer, f"batches of {peer.result}")

"""Computes term vectors with a Hugging Face model."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.method.batches import batch_tokens, by_length, equal_batches
from spherere.terms.sources.model_folder import checked_folder
from spherere.terms.sources.onednn import use_onednn
from spherere.terms.sources.pretrained import load_pretrained, load_sentence_model
from spherere.terms.sources.readable import is_readable
from spherere.terms.sources.source import Pooling, Source

MAX_TOKENS = 64


def encode(
    source: Source, pooling: Pooling, prefix: str, terms: Sequence[str], cache: Path, device: str
) -> tuple[Array, Array]:
    """(n, d) float16 vectors, and whether the model could read each term."""
    tokenizer, model = _loaded(source, pooling, prefix, cache, device)
    tokens = tokenizer(list(terms), split_special_tokens=True, verbose=False)["input_ids"]
    readable = np.array([is_readable(*one, tokenizer) for one in zip(terms, tokens, strict=True)])
    try:
        if pooling == "mean":
            vectors = _mean_states(tokenizer, model, terms, device)
        else:
            vectors = _own_vectors(model, terms, np.array(list(map(len, tokens))) * readable, prefix)
    except IndexError:
        raise InputError(f"{source.name}: its tokenizer has tokens that its weights lack.") from None
    require_halves(vectors, terms, source)
    return vectors.astype(np.float16), readable


def require_halves(rows: Array, terms: Sequence[str], source: Source) -> None:
    """The cache keeps float16."""
    if not (usable := (np.abs(rows) <= np.finfo(np.float16).max).all(axis=1)).all():
        term = terms[int(np.argmin(usable))]
        raise InputError(f"{source.name}: its vector for {term!r} is huge or not finite.")


@lru_cache(maxsize=3)
def _loaded(source: Source, pooling: Pooling, prefix: str, cache: Path, device: str) -> tuple[Any, Any]:
    with checked_folder(source, cache) as folder:
        if pooling == "mean":
            tokenizer, encoder = load_pretrained(folder, source.name)
            return tokenizer, encoder.to(device).eval()
        tokenizer, model = load_sentence_model(folder, source.name, device)
    if device == "cpu":
        use_onednn(model)
    if model.transformers_model is not None:
        prompt = prefix or model.prompts.get(model.default_prompt_name) or ""
        model.max_seq_length = min(model.max_seq_length, MAX_TOKENS + len(tokenizer.tokenize(prompt)))
    return tokenizer, model


def _own_vectors(model: Any, terms: Sequence[str], lengths: Array, prefix: str) -> Array:
    vectors = np.zeros((len(terms), model.get_embedding_dimension()), np.float32)
    for length, rows in by_length(lengths.clip(max=MAX_TOKENS)):
        vectors[rows] = model.encode(
            [terms[row] for row in rows],
            prompt=prefix or None,
            batch_size=batch_tokens(model.device.type) // length,
            show_progress_bar=False,
        )
    return vectors


def _mean_states(tokenizer: Any, encoder: Any, terms: Sequence[str], device: str) -> Array:
    tokens = tokenizer(list(terms), truncation=True, max_length=MAX_TOKENS, split_special_tokens=True)[
        "input_ids"
    ]
    special = set(tokenizer.all_special_ids)
    vectors = np.zeros((len(terms), encoder.config.hidden_size), np.float32)
    lengths = np.array([0 if special.issuperset(ids) else len(ids) for ids in tokens])
    for batch in equal_batches(lengths, device):
        with torch.inference_mode():
            ids = torch.tensor([tokens[row] for row in batch], device=device)
            vectors[batch] = encoder(input_ids=ids).last_hidden_state.mean(1).cpu().numpy()
    return vectors

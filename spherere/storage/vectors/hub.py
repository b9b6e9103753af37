"""Term vectors from a Hugging Face model: the mean of a term's token states, computed once."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.location import Location

MAX_TOKENS = 64
_BATCH_TOKENS = 1024


def load_pretrained(folder: Path, **options: Any) -> tuple[Any, Any]:
    """A folder's tokenizer and bare encoder, without the library's load reports."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer, transformers.AutoModel.from_pretrained(
        folder, use_safetensors=True, dtype="float32", **options
    )


@lru_cache(maxsize=3)
def _loaded(folder: Location, device: str) -> tuple[Any, Any]:
    tokenizer, encoder = load_pretrained(folder.local_folder())
    return tokenizer, encoder.to(device).eval()


def _computed(folder: Location, terms: Sequence[str], device: str) -> Array:
    import torch

    tokenizer, encoder = _loaded(folder, device)
    tokens = tokenizer(list(terms), truncation=True, max_length=MAX_TOKENS, split_special_tokens=True)[
        "input_ids"
    ]
    special = set(tokenizer.all_special_ids)
    # A term of unknown tokens alone, in a script that the model lacks, has no vector.
    lengths = np.array([0 if special.issuperset(ids) else len(ids) for ids in tokens])
    vectors = np.zeros((len(terms), encoder.config.hidden_size), np.float16)
    for length in np.unique(lengths[lengths > 0]):  # equal lengths need no padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, -(-len(rows) * length // _BATCH_TOKENS)):
            with torch.inference_mode():
                ids = torch.tensor([tokens[row] for row in batch], device=device)
                vectors[batch] = encoder(input_ids=ids).last_hidden_state.mean(1).cpu().numpy()
    return vectors


def cached_vectors(folder: Location, cache: Path, terms: Sequence[str], device: str) -> Array:
    cache.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache, timeout=120)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (term TEXT PRIMARY KEY, vector BLOB)")
        known: dict[str, bytes] = {}
        for start in range(0, len(terms), 500):
            batch = terms[start : start + 500]
            places = ",".join("?" * len(batch))
            known.update(
                database.execute(f"SELECT term, vector FROM vectors WHERE term IN ({places})", batch)
            )
        if missing := [term for term in terms if term not in known]:
            fresh = dict(zip(missing, map(bytes, _computed(folder, missing, device)), strict=True))
            with database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
            known |= fresh
    stacked = np.frombuffer(b"".join([known[term] for term in terms]), np.float16)
    return stacked.reshape(len(terms), -1).astype(np.float32)

"""Gives terms their vectors. A model embeds each term once."""

from collections.abc import Sequence
from functools import cache as once
from importlib import metadata
from pathlib import Path

import numpy as np

from spherere.method.arrays import Array
from spherere.storage.location import digest
from spherere.storage.vectors import store, table
from spherere.storage.vectors.records import Source

_RULES = 2  # raised by any change to how a model's vectors are computed, or kept


def term_vectors(source: Source, terms: Sequence[str], cache: Path, device: str = "cpu") -> Array:
    """(n, d) vectors of normalised terms, with a zero row for a term that has none."""
    return vectors_by_source([source], terms, cache, device)[0]


def vectors_by_source(
    sources: Sequence[Source], terms: Sequence[str], cache: Path, device: str = "cpu"
) -> list[Array]:
    """`term_vectors` of each of a model's sources.

    Mean pooling gives a vector for any known token. Models were trained on those vectors, so they
    stand as long as some source can read the term.
    """
    found = [unfiltered_vectors(source, terms, cache, device) for source in sources]
    unreadable = ~np.any([readable for _, readable in found], axis=0)
    for vectors, _ in found:
        vectors[unreadable] = 0
    return [vectors for vectors, _ in found]


def unfiltered_vectors(source: Source, terms: Sequence[str], cache: Path, device: str) -> tuple[Array, Array]:
    """The source's vectors, and whether it could read each term."""
    if source.kind == "file":
        vectors = table.open_table(source).lookup(terms)
        return vectors, np.asarray(vectors.any(axis=1))
    key = digest([_RULES, _library_versions(), source.files, source.pooling, source.prefix])
    file = cache / "models" / f"{key}.sqlite"
    known = store.recall(file, terms)
    if missing := [term for term in dict.fromkeys(terms) if term not in known]:
        from spherere.storage.vectors import encoders  # loads torch

        rows = np.column_stack(encoders.encode(source, missing, cache, device))
        fresh = dict(zip(missing, map(bytes, rows), strict=True))
        store.keep(file, fresh)
        known |= fresh
    rows = np.frombuffer(b"".join([known[term] for term in terms]), np.float16).reshape(len(terms), -1)
    return rows[:, :-1].astype(np.float32), rows[:, -1] > 0


@once
def _library_versions() -> list[str]:
    return [metadata.version(name) for name in ("sentence-transformers", "transformers", "tokenizers")]

"""A vector file, converted once into a folder that is memory-mapped from then on."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from spherere.config import Terms
from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.location import Location, digest
from spherere.storage.terms import find, normalise, term_keys
from spherere.storage.vectors.formats import read_vector_file

INDEX = "index.safetensors"
_ROWS = "vectors.f32"
_MAX_UNDECODED = 0.01  # word2vec cuts a few long words in mid-character

log = logging.getLogger(__name__)


def converted(file: Location, settings: Terms, cache: Path) -> Path:
    """The file's converted folder, whose name is a digest of its content."""
    pointer = cache / f"{digest([file.url, file.stamp(), settings.encoding, settings.language])}.txt"
    if pointer.exists() and (cache / pointer.read_text() / INDEX).exists():
        return cache / pointer.read_text()
    log.info("Converting %s, once", file)
    cache.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft", dir=cache))
    try:
        folder = cache / _convert(file, settings, draft)
        with suppress(OSError):  # the same content has been converted before
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    Location.of(pointer).write_bytes(folder.name.encode())
    return folder


def _convert(file: Location, settings: Terms, folder: Path) -> str:
    exact, folded = [], []
    content, undecoded, subwords = hashlib.sha256(), 0, (0, 0, 0)
    prefix = f"/c/{settings.language}/"
    with (folder / _ROWS).open("wb") as rows:
        for words, vectors, ngram_lengths in read_vector_file(file, settings.encoding):
            if ngram_lengths:
                subwords = (*ngram_lengths, len(vectors))
            else:
                kept = [not word.startswith("/c/") or word.startswith(prefix) for word in words]
                vectors = vectors if all(kept) else vectors[kept]
                terms = [
                    normalise(word.removeprefix(prefix))
                    for word, keep in zip(words, kept, strict=True)
                    if keep
                ]
                undecoded += sum("\ufffd" in term for term in terms)
                exact.append(term_keys(terms))
                folded.append(term_keys([term.casefold() for term in terms]))
                content.update(exact[-1].data)
            content.update(np.ascontiguousarray(vectors, "<f4").data)
            vectors.astype("<f4", copy=False).tofile(rows)
    count = sum(map(len, exact))
    if not count:
        raise InputError(f"{file}: holds no vectors, or none for terms.language={settings.language}.")
    if undecoded > _MAX_UNDECODED * count:
        raise InputError(
            f"{file}: {undecoded:,} of its {count:,} words are not {settings.encoding} text. "
            "Name their encoding, as in --set terms.encoding=cp1252."
        )
    index = {"shape": np.array([count, vectors.shape[1]]), "subwords": np.array(subwords)}
    for name, keys in (("exact", exact), ("folded", folded)):
        # Files list commoner words first, so the first of several spellings is kept.
        index[f"{name}_keys"], index[f"{name}_rows"] = np.unique(np.concatenate(keys), return_index=True)
    Location.of(folder / INDEX).write_arrays(index)
    return content.hexdigest()[:16]


class VectorTable:
    def __init__(self, folder: Location) -> None:
        self.index = (folder / INDEX).read_arrays()
        self.words, dimension = self.index["shape"]
        self.rows = np.memmap((folder / _ROWS).local(), "<f4", "r").reshape(-1, dimension)

    def lookup(self, terms: Sequence[str]) -> Array:
        """A term as spelled, else in any case, else the mean of its words', else from subwords."""
        vectors, found = self._whole(terms)
        for row in np.flatnonzero(~found).tolist():
            words = terms[row].replace("-", " ").split() or [terms[row]]
            parts, known = self._whole(words)
            for place in np.flatnonzero(~known).tolist():
                parts[place] = self._from_subwords(words[place])
            if parts.any(axis=1).all():
                vectors[row] = parts.mean(axis=0)
        return vectors

    def _whole(self, terms: Sequence[str]) -> tuple[Array, Array]:
        rows = np.full(len(terms), -1)
        for name, spellings in (("folded", [term.casefold() for term in terms]), ("exact", terms)):
            places = find(self.index[f"{name}_keys"], term_keys(spellings))
            rows = np.where(places >= 0, self.index[f"{name}_rows"][places], rows)
        return np.where(rows[:, None] >= 0, self.rows[rows], np.float32(0)), rows >= 0

    def _from_subwords(self, word: str) -> Array | float:
        shortest, longest, buckets = map(int, self.index["subwords"])
        if not buckets:
            return 0
        from gensim.models.fasttext import ft_ngram_hashes

        hashes = ft_ngram_hashes(word, shortest, longest, buckets)
        return self.rows[self.words + np.array(hashes)].mean(axis=0) if hashes else 0


@lru_cache(maxsize=8)
def open_table(folder: Location) -> VectorTable:
    return VectorTable(folder)

"""Looks terms up in a converted vector file, which is memory-mapped."""

import os
import weakref
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
lazy from gensim.models.fasttext import ft_ngram_hashes

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.storage.terms import Texts, find, term_keys

INDEX = "index.safetensors"
ROWS = "vectors.f32"
_LARGEST = 1e17  # beyond which a vector's squared length is infinite


def require_finite(name: str, words: Sequence[str], vectors: Array) -> None:
    """`words` is empty for the rows of subwords."""
    if not (vectors.min(initial=0) > -_LARGEST and vectors.max(initial=0) < _LARGEST):
        row = int(np.argmin((np.abs(vectors) < _LARGEST).all(axis=1)))
        word = repr(words[row]) if words else "a subword"
        raise InputError(f"{name}: the vector of {word} holds a number that is huge or not finite.")


class VectorTable:
    def __init__(self, folder: Location, name: str) -> None:
        self.name, self.index = name, (folder / INDEX).read_arrays()
        self.words, dimension = self.index["shape"]
        shape = (self.words + self.index["subwords"][2], dimension)
        self._file = (folder / ROWS).local().open("rb")
        weakref.finalize(self, self._file.close)
        self.rows = np.memmap(self._file, "<f4", "r", shape=shape)

    @property
    def examples(self) -> list[str]:
        """Words from all over the file, as it spells them."""
        return list(Texts.unpacked(self.index, "examples")[:]) if "examples_starts" in self.index else []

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
        require_finite(self.name, terms, vectors)
        return vectors

    def _whole(self, terms: Sequence[str]) -> tuple[Array, Array]:
        rows = np.full(len(terms), -1)
        for name, spellings in (("folded", [term.casefold() for term in terms]), ("exact", terms)):
            places = find(self.index[f"{name}_keys"], term_keys(spellings))
            rows = np.where(places >= 0, self.index[f"{name}_rows"][places], rows)
        return np.where(rows[:, None] >= 0, self._read(rows.clip(0)), np.float32(0)), rows >= 0

    def _read(self, rows: Array) -> Array:
        """Through the map, scattered rows would draw the whole file into this process's memory."""
        size, file = self.rows[0].nbytes, self._file.fileno()
        data = b"".join([os.pread(file, size, row * size) for row in rows.tolist()])
        return np.frombuffer(data, "<f4").reshape(len(rows), self.rows.shape[1])

    def _from_subwords(self, word: str) -> Array | float:
        shortest, longest, buckets = map(int, self.index["subwords"])
        if not buckets:
            return 0
        hashes = ft_ngram_hashes(word, shortest, longest, buckets)
        return self.rows[self.words + np.array(hashes)].mean(axis=0) if hashes else 0


@lru_cache(maxsize=8)
def open_table(folder: Location, name: str, stamp: str) -> VectorTable:
    """`stamp` keeps a map of files that have since been made again from being used."""
    return VectorTable(folder, name)

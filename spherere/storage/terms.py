"""How a term as spelled becomes the term that is looked up, and how lists of terms are stored."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.method.arrays import Array
from spherere.storage.settings import Input
from spherere.storage.uris import are_uris, uri_words

# dog-n (BLESS, ROOT9), dog.n.01 (WordNet), dog#n#1, dog_NOUN (word2vec with tags)
_SUFFIX = re.compile(r"(?<=.)(-[nvjar]|\.[nvasr]\.\d\d|#[nvasr](#\d+)?|[_|](NOUN|PROPN|VERB|ADJ|ADV))$")
_PLAIN = r"^[!-^`-~]+( [!-^`-~]+)*$"  # printable ASCII but for the underscore
_AS_SPELLED = Input(uris="text")


def normalise(spelling: str, settings: Input = _AS_SPELLED) -> str:
    """NFC, with underscores and runs of white space as one space. Case is kept."""
    term = spelling.strip()
    if settings.uris == "words":
        term = uri_words(term) or term
    term = unicodedata.normalize("NFC", term)
    if settings.strip_suffix:
        term = _SUFFIX.sub("", term)
    return " ".join(term.replace("_", " ").split()) or term


def normalise_all(spellings: pa.Array, settings: Input) -> pa.Array:
    """Most terms are plain words with single spaces, which Arrow can tell all at once."""
    odd = pc.or_(pc.invert(pc.match_substring_regex(spellings, _PLAIN)), settings.strip_suffix)
    if settings.uris == "words":
        odd = pc.or_(odd, are_uris(spellings))
    mended = [normalise(spelling, settings) for spelling in as_list(spellings.filter(odd))]
    return pc.replace_with_mask(spellings, odd, pa.array(mended, spellings.type))


def as_list(strings: pa.Array) -> list[str]:
    return list(strings.to_numpy(zero_copy_only=False))  # several times quicker than to_pylist


def term_keys(terms: Sequence[str] | pa.Array) -> Array:
    """A 64-bit key per term, the same on every machine."""
    fresh, digests = hashlib.blake2b(digest_size=8).copy, []  # twice as quick as making one anew
    for term in pa.array(terms, pa.string()).cast(pa.binary()).to_numpy(zero_copy_only=False):
        state = fresh()
        state.update(term)
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), "<u8").copy()


def find(sorted_keys: Array, keys: Array) -> Array:
    """Each key's place in `sorted_keys`, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def pack(name: str, texts: Sequence[str] | pa.Array) -> dict[str, Array]:
    """Strings as two arrays that safetensors can hold: UTF-8 bytes and where each string starts."""
    # Joining copies the strings to the start of fresh buffers, which a slice's are not.
    strings = pa.concat_arrays([pa.array(texts, pa.large_string())])
    _, starts, data = strings.buffers()
    offsets = np.frombuffer(starts, np.int64)[: len(strings) + 1]
    return {f"{name}_bytes": np.frombuffer(data or b"", np.uint8)[: offsets[-1]], f"{name}_starts": offsets}


def unpack(name: str, arrays: Mapping[str, Array]) -> pa.Array:
    """The strings that `pack` stored, without copying them."""
    starts, data = arrays[f"{name}_starts"], arrays[f"{name}_bytes"]
    return pa.LargeStringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(data))


def encode_terms(
    subjects: pa.ChunkedArray, objects: pa.ChunkedArray, settings: Input = _AS_SPELLED
) -> tuple[pa.Array, Array, Array, Array]:
    """The distinct normalised terms and their keys, in order of key, and the pairs as rows of them."""
    spelled = (
        pa.chunked_array([*subjects.chunks, *objects.chunks], pa.string())
        .combine_chunks()
        .dictionary_encode()
    )
    texts = normalise_all(spelled.dictionary, settings)
    keys, rows = np.unique(term_keys(texts), return_inverse=True)
    spelling = np.empty(len(keys), np.int64)
    spelling[rows] = np.arange(len(rows))
    subject_rows, object_rows = np.split(rows.astype(np.int32)[spelled.indices.to_numpy()], 2)
    return texts.take(spelling), keys, subject_rows, object_rows


class Texts(Sequence[str]):
    """Arrow's strings, decoded only as they are asked for."""

    def __init__(self, strings: Sequence[str] | pa.Array) -> None:
        self.strings = strings if isinstance(strings, pa.Array) else pa.array(strings, pa.large_string())

    @classmethod
    def unpacked(cls, arrays: Mapping[str, Array], name: str) -> Texts:
        return cls(unpack(name, arrays))

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return self.strings[rows].as_py()
        return as_list(self.strings[rows] if isinstance(rows, slice) else self.strings.take(rows))

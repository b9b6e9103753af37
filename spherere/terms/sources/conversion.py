"""Converts a vector file, once, into a folder of the cache that is named by its content."""

import hashlib
import json
import logging
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.location import Location, digest
from spherere.storage.terms import normalise, pack, term_keys
from spherere.terms import TermSettings
from spherere.terms.sources.fingerprints import fingerprints, folder_stamp, read_note, write_note
from spherere.terms.sources.formats import read_vector_file
from spherere.terms.sources.table import INDEX, ROWS, VectorTable, require_finite

_FILES = (INDEX, ROWS)
_SEAL = "fingerprints.txt"
_MAX_UNDECODED = 0.01  # word2vec cuts a few long words in mid-character
_EXAMPLES_PER_CHUNK = 50

log = logging.getLogger(__name__)


class Converted(NamedTuple):
    identity: str
    folder: Location
    files: tuple[tuple[str, str], ...]
    stamp: str


def converted(file: Location, settings: TermSettings, cache: Path, *, strict: bool = True) -> Converted:
    """A file that a model has been trained on needs no `strict` reading: its identity settles all doubt."""
    key = digest([file.url, file.stamp(), settings.encoding, settings.language, strict])
    pointer = cache / "files" / f"{key}.txt"
    if (identity := read_note(pointer)) and (source := kept(identity, cache)):
        return source
    log.info("Converting %s, once", file)
    pointer.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft", dir=pointer.parent) as draft:
        identity = _convert(file, settings, Path(draft), strict)
        folder = cache / "files" / identity
        folder.mkdir(exist_ok=True)
        for name in _FILES:  # one by one, since another job may be reading or making the same
            Path(draft, name).replace(folder / name)
    source = _source(identity, cache)
    write_note(folder / _SEAL, json.dumps(source.files))
    write_note(pointer, identity)
    return source


def kept(identity: str, cache: Path) -> Converted | None:
    """An earlier conversion, if it is as it was made."""
    folder = cache / "files" / identity
    if not (seal := read_note(folder / _SEAL)) or not all((folder / file).exists() for file in _FILES):
        return None
    source = _source(identity, cache)
    return source if json.dumps(source.files) == seal else None


def kept_unsealed(name: str, identity: str, cache: Path) -> Converted | None:
    """A conversion without fingerprints, as format 1 made them. It may be all that is left of the file."""
    folder = cache / "files" / identity
    if read_note(folder / _SEAL):
        return None
    try:
        VectorTable(Location.of(folder), name)
    except FileNotFoundError, ValueError, KeyError, IndexError:
        return None
    return _source(identity, cache)


def _source(identity: str, cache: Path) -> Converted:
    folder = Location.of(cache / "files" / identity)
    files = fingerprints(folder, _FILES, cache)
    return Converted(identity, folder, files, folder_stamp(folder, _FILES))


def _convert(file: Location, settings: TermSettings, folder: Path, strict: bool) -> str:
    exact, folded, examples = [], [], []
    content, undecoded, subwords = hashlib.sha256(), 0, (0, 0, 0)
    prefix = f"/c/{settings.language}/"
    with (folder / ROWS).open("wb") as rows:
        for words, vectors, ngram_lengths in read_vector_file(file, settings.encoding, strict):
            if strict:
                require_finite(str(file), words, vectors)
            if ngram_lengths:
                subwords = (*ngram_lengths, len(vectors))
            else:
                wanted = [not word.startswith("/c/") or word.startswith(prefix) for word in words]
                vectors = vectors if all(wanted) else vectors[wanted]
                words = [word.removeprefix(prefix) for word, keep in zip(words, wanted, strict=True) if keep]
                terms = list(map(normalise, words))
                examples += words[:: len(words) // _EXAMPLES_PER_CHUNK + 1]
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
    index: dict[str, Array] = {"shape": np.array([count, vectors.shape[1]]), "subwords": np.array(subwords)}
    for name, keys in (("exact", exact), ("folded", folded)):
        # Files list commoner words first, so the first of several spellings is kept.
        index[f"{name}_keys"], index[f"{name}_rows"] = np.unique(np.concatenate(keys), return_index=True)
    Location.of(folder / INDEX).write_arrays(index | pack("examples", examples))
    return content.hexdigest()[:16]

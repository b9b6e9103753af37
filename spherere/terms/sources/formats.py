"""word2vec, GloVe and fastText files, told apart by their content."""

import codecs
import gzip
import itertools
import lzma
import re
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.method.arrays import Array
from spherere.storage.filesystems import as_os_errors
from spherere.storage.location import Location
from spherere.terms.sources.archives import unpacked

_HEADER = re.compile(rb"(\d+)[ \t]+(\d+)\s*?\n")
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|-?nan|-?inf")
_CHUNK_BYTES = 2**22
_MOST_THREADS = 8
_MAX_LINE_BYTES = 2**20
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile)
_OTHER_KINDS = {
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Save it as UTF-8",
    rb"\x80[\x02-\x05]": "is a pickle, as gensim's .save() writes, and pickles are never loaded. "
    "Write the vectors with save_word2vec_format()",
    rb"\x93NUMPY": "is a NumPy array, which has no words. Write them and their vectors as word2vec text",
    rb".{257}ustar[\x00 ]": "is a tar archive. Unpack it, and give the vector file",
    rb"PK\x03\x04": "is a zip archive under another name. Unpack it, or end its name in .zip",
    rb"\x1f\x8b\x08": "is compressed with gzip. End its name in .gz",
    rb'.{8}\{"[^\n]*"data_offsets"': "holds a model's weights alone. Give the model's folder",
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the file itself with `git lfs pull`",
}


class Chunk(NamedTuple):
    words: list[str]
    vectors: Array
    ngram_lengths: tuple[int, int] | None = None  # set when the rows are fastText's subword buckets


def read_vector_file(file: Location, encoding: str, strict: bool) -> Iterator[Chunk]:
    try:
        with as_os_errors(), unpacked(file, strict) as stream:
            start = stream.read(2**16)
            stream.seek(3 if start.startswith(codecs.BOM_UTF8) else 0)
            for signature, cause in _OTHER_KINDS.items():
                if re.match(signature, start, re.DOTALL):
                    raise InputError(f"{file}: {cause}.")
            header = _HEADER.match(start.removeprefix(codecs.BOM_UTF8))
            if header and re.search(rb"[\x00-\x08\x0e-\x1f]", start[:4096]):
                yield from _binary(file, stream, encoding, subwords=False)
            elif not header and b"\x00" in start[:16]:  # fastText's header is small integers
                yield from _binary(file, stream, encoding, subwords=True)
            else:
                yield from _text(file, stream, encoding, header)
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, _DAMAGE) or str(error) == "Invalid data stream":  # bz2 has no error of its own
            raise InputError(f"{file}: is damaged or cut short ({error}).") from None
        if isinstance(error, PermissionError):
            raise InputError(f"{file}: may not be read ({error.strerror or error}).") from None
        raise  # the storage's fault, which another attempt may not meet


def _binary(file: Location, stream: IO[bytes], encoding: str, *, subwords: bool) -> Iterator[Chunk]:
    try:
        from gensim.models import KeyedVectors, fasttext
    except ImportError:
        raise InputError(f"{file}: a binary vector file needs gensim. Run: spherere build-gensim") from None
    with tempfile.NamedTemporaryFile(suffix=".bin") as plain:  # gensim wants a path
        shutil.copyfileobj(stream, plain)
        plain.flush()
        try:
            if subwords:
                vectors = fasttext.load_facebook_vectors(plain.name, encoding=encoding)
                words = [re.sub(r"\\x[0-9a-f]{2}", "\ufffd", word) for word in vectors.index_to_key]
            else:
                vectors = KeyedVectors.load_word2vec_format(
                    plain.name, binary=True, encoding=encoding, unicode_errors="replace"
                )
                words = [word or "" for word in vectors.index_to_key]
        except (ValueError, AssertionError, NotImplementedError, MemoryError, struct.error) as error:
            raise InputError(f"{file}: is not a whole word2vec or fastText file ({error}).") from None
    yield Chunk(words, vectors.vectors)
    if subwords and vectors.bucket:
        yield Chunk([], vectors.vectors_ngrams, (vectors.min_n, vectors.max_n))


def _text(
    file: Location, stream: IO[bytes], encoding: str, header: re.Match[bytes] | None
) -> Iterator[Chunk]:
    line, count, dimension = 1, 0, int(header[2]) if header else 0
    if header:
        stream.readline()
        line += 1
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:  # Arrow parses without the interpreter's lock
        waiting: deque[Future[tuple[Chunk, int]]] = deque()
        while (data := stream.read(_CHUNK_BYTES) + stream.readline(_MAX_LINE_BYTES)) or waiting:
            if data:
                lines = data.removesuffix(b"\n").split(b"\n")
                dimension = dimension or _dimension(file, lines)
                waiting.append(pool.submit(_parsed, file, lines, line, dimension, encoding))
                line += len(lines)
            if not data or len(waiting) > threads:
                chunk, skipped = waiting.popleft().result()
                count += len(chunk.words) + skipped
                yield chunk
    if header and count < int(header[1]):
        raise InputError(
            f"{file}: is cut short. Its header promises {int(header[1]):,} vectors, and it holds {count:,}."
        )


def _dimension(file: Location, lines: list[bytes]) -> int:
    """The usual count of numbers that end a line; a word may hold spaces, or be a number."""
    rows = [line.split()[:0:-1] for line in lines[:101] if line.strip()]
    counts = sorted(len(list(itertools.takewhile(_NUMBER.fullmatch, row))) for row in rows)
    if not counts or counts[len(counts) // 2] < 2:
        raise InputError(f"{file}, line 1: is not a word and its vector, as in word2vec, GloVe or fastText.")
    return counts[len(counts) // 2]


def _parsed(
    file: Location, lines: list[bytes], first_line: int, dimension: int, encoding: str
) -> tuple[Chunk, int]:
    """The lines' words and vectors, and how many were skipped because their word is white space."""
    text = pc.ascii_trim_whitespace(pa.array(lines, pa.binary()).view(pa.string()))
    filled = np.flatnonzero(pc.binary_length(text).to_numpy())
    cells = pc.ascii_split_whitespace(text.take(filled))
    one_short = np.flatnonzero(pc.list_value_length(cells).to_numpy() == dimension).tolist()
    if blank := [row for row in one_short if _has_blank_word(lines[filled[row]])]:
        filled = np.delete(filled, blank)
        cells = pc.ascii_split_whitespace(text.take(filled))
    ends, lengths = cells.offsets.to_numpy()[1:], pc.list_value_length(cells).to_numpy()

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"{file}, line {first_line + filled[row]}: {cause}.")

    if (lengths <= dimension).any():
        row = int(np.argmax(lengths <= dimension))
        raise refuse(row, f"has {lengths[row] - 1} numbers where {dimension} are expected")
    is_number = np.ones(len(cells.values), bool)
    is_number[ends - lengths] = False
    words = cells.values.take(ends - lengths).view(pa.binary()).to_pylist()
    for row in np.flatnonzero(lengths > dimension + 1).tolist():
        is_number[ends[row] - lengths[row] : ends[row] - dimension] = False
        words[row] = b" ".join(lines[filled[row]].split()[:-dimension])
    try:
        vectors = cells.values.filter(is_number).cast(pa.float32()).to_numpy().reshape(-1, dimension)
    except pa.ArrowInvalid:
        wrong = (not all(map(_NUMBER.fullmatch, lines[at].split()[-dimension:])) for at in filled)
        raise refuse(int(np.argmax(list(wrong))), "holds something that is not a number") from None
    if not np.isfinite(vectors).all():
        row = int(np.argmin(np.isfinite(vectors).all(axis=1)))
        word = words[row].decode(encoding, "replace")
        raise refuse(row, f"holds a number that is not finite, in the vector of {word!r}")
    return Chunk([word.decode(encoding, "replace") for word in words], vectors), len(blank)


def _has_blank_word(line: bytes) -> bool:
    return line[:1].isspace() and all(map(_NUMBER.fullmatch, line.split()))

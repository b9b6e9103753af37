"""Writes vectors in word2vec's text format."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.storage.predictions import vector_column

_ROWS = 10_000


def vector_lines(keys: pa.Array | pa.ChunkedArray, vectors: pa.Array | pa.ChunkedArray) -> bytes:
    numbers = pc.binary_join(vectors.cast(pa.list_(pa.string())), " ")
    return "".join(pc.binary_join_element_wise(keys, " ", numbers, "\n", "").to_pylist()).encode()


def write_vectors(file: Location, words: Sequence[str], vectors: Array) -> None:
    with file.create() as stream:
        stream.write(f"{len(words)} {vectors.shape[1]}\n".encode())
        for start in range(0, len(words), _ROWS):
            rows = slice(start, start + _ROWS)
            stream.write(
                vector_lines(pa.array(words[rows], pa.string()), vector_column(vectors[rows].round(4)))
            )

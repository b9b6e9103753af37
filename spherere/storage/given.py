"""Pairs that a Python caller holds, as files that tasks can read for as long as the job runs."""

import hashlib
import io

import pyarrow as pa
import pyarrow.parquet as pq

from spherere.storage.location import Location
from spherere.storage.pairs import PairFile


def save_table(pairs: pa.Table, folder: Location, place: int = 0) -> PairFile:
    pq.write_table(pairs.select(["subject", "object", "relation"]), content := io.BytesIO())
    file = folder / f"{place:05}-{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.parquet"
    file.write_bytes(content.getvalue())
    return saved_file(file)


def saved_file(file: Location) -> PairFile:
    """Its name holds a digest of its content, so a call with the same pairs resumes."""
    return PairFile(file, file.name)

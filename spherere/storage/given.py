"""Tables that a Python caller holds, as files that tasks can read for as long as the job runs."""

import hashlib
import io
import os
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import PairFile

TermsLike = str | os.PathLike[str] | Iterable[str] | Mapping[str, str] | pa.Table


def term_table(terms: Any) -> pa.Table:
    """Of a list of terms, a mapping from each to its definition, or a pandas or Arrow table."""
    try:
        if isinstance(terms, pa.Table):
            return terms
        if hasattr(terms, "itertuples"):
            return pa.Table.from_pandas(terms, preserve_index=False)
        columns = (
            {"term": terms, "definition": terms.values()} if isinstance(terms, Mapping) else {"term": terms}
        )
        return pa.table(
            {name: pa.array(list(texts), pa.string(), from_pandas=True) for name, texts in columns.items()}
        )
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"Terms and definitions in memory must be text: {error}.") from None


def save_table(pairs: pa.Table, folder: Location, place: int = 0) -> PairFile:
    return save_columns(pairs.select(["subject", "object", "relation"]), folder, place)


def save_columns(table: pa.Table, folder: Location, place: int = 0) -> PairFile:
    pq.write_table(table, content := io.BytesIO())
    file = folder / f"{place:05}-{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.parquet"
    file.write_bytes(content.getvalue())
    return saved_file(file)


def saved_file(file: Location) -> PairFile:
    """Its name holds a digest of its content, so a call with the same pairs resumes."""
    return PairFile(file, file.name)

"""A Parquet file as grids."""

from collections.abc import Collection, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from spherere.errors import InputError
from spherere.storage.pairs.grids import column_text, grid_of
from spherere.storage.pairs.limits import MAX_LINE


def open_parquet(source: str, stream: IO[bytes]) -> pq.ParquetFile:
    file = pq.ParquetFile(stream)
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        if group.total_byte_size > MAX_LINE * max(group.num_rows, 100):
            raise InputError(f"{source}: its rows unpack to over {MAX_LINE:,} bytes each.")
    return file


def parquet_grids(
    file: pq.ParquetFile, rows: int, places: Collection[int] = (), groups: range | None = None, start: int = 1
) -> Iterator[pa.Table]:
    """The columns at `places`, or all of them, from some row groups whose first row is number `start`."""
    names = {at: name for at, name in enumerate(file.schema_arrow.names) if at in places or not places}
    for batch in file.iter_batches(rows, groups, columns=list(names.values())):
        columns = ((at, column_text(batch[batch.schema.names.index(name)])) for at, name in names.items())
        yield grid_of(pa.arange(start, start + len(batch)), columns)
        start += len(batch)

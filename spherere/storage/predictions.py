"""The tables that users read: predictions, SphereRE vectors, and the TSV."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spherere.method.arrays import Array
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs.spreadsheet import GUARD


def vector_column(vectors: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])


def column_vectors(column: pa.ChunkedArray) -> Array:
    vectors: Array = column.combine_chunks().flatten().to_numpy().reshape(len(column), -1)
    return vectors


def side_by_side(*tables: pa.Table) -> pa.Table:
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def write_parquet(table: pa.Table, file: Location) -> None:
    """Only a few columns repeat, and floats do not compress. Trying would take most of the time."""
    text = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with file.create() as stream:
        pq.write_table(
            table,
            stream,
            use_dictionary=["file", "relation"],
            column_encoding={"line": "DELTA_BINARY_PACKED"},
            compression=dict.fromkeys(text, "snappy"),
            write_statistics=["file", "line", "relation"],
        )


def read_parquet(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    with file.open() as stream:
        return pq.ParquetFile(stream).read(columns)


def part_name(file: str, root: str, place: int, version: str) -> str:
    """Sorts as the input does, and differs from any earlier version's name."""
    readable = re.sub(r"[^\w.-]", "_", file.removeprefix(root).lstrip("/"), flags=re.ASCII)[-100:]
    return f"part-{readable}-{version}-{place:05}.parquet"


def _quoted(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")


def _tsv_lines(table: pa.Table, misread: str) -> bytes:
    """A row is quoted, as spreadsheets do, only where it would otherwise be misread."""
    plain = [column.cast(pa.string()).fill_null("") for column in table.columns]
    risky = pc.match_substring_regex(pc.binary_join_element_wise(*plain, "\0"), misread)
    cells = plain if not pc.any(risky).as_py() else [pc.if_else(risky, _quoted(text), text) for text in plain]
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, "\t"), "", "\n")
    return "".join(lines.to_pylist()).encode()


def _header(table: pa.Table) -> pa.Table:
    return pa.table({name: [name] for name in table.column_names})


def write_tsv(tables: Iterable[pa.Table], file: Location, *, header: bool = False) -> None:
    """For programs to read: every cell is as it was spelled."""
    with file.create() as stream:
        for number, table in enumerate(tables):
            for part in [_header(table), table] if header and not number else [table]:
                stream.write(_tsv_lines(part, r'[\t\r\n]|(^|\x00)".*"(\x00|$)'))


def write_sheet(table: pa.Table, file: Location, *, header: bool) -> None:
    """A TSV for people to open: a cell that a spreadsheet would run as a formula is led by '."""
    # Under its header the reader takes any guard off, so there a term that looks guarded needs one too.
    risky = rf"^([=+\-@]|{GUARD[1:]})" if header else r"^([=+\-@])"
    columns = [
        pc.replace_substring_regex(column, risky, r"'\1") if column.type == pa.string() else column
        for column in table.columns
    ]
    parts = [_header(table)] * header + [pa.table(columns, table.column_names)]
    file.write_bytes(b"".join(_tsv_lines(part, r'[\t\r\n]|(^|\x00)"') for part in parts))


def export_tsv(output: OutputFolder, file: Location) -> None:
    """One part at a time, so the driver holds no more than a block."""
    columns = ["subject", "object", "relation"]
    write_tsv((read_parquet(part, columns) for part in output.prediction_parts()), file)

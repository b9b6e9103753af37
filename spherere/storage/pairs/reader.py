"""A pair file as Arrow batches of line, subject, object and relation."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spherere.config import Input
from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs import formats
from spherere.storage.pairs.files import PairFile, list_files
from spherere.storage.pairs.layout import HEAD_ROWS, Layout, Row, filled_width, find_layout

MAX_TERM = 500
HEAD_PAIRS = 5000
REJECTED = "\x00rejected"  # a reviewer's "no", which training reads as the unrelated label
_ACCEPT = ["accept", "accepted", "yes", "y", "ok", "x", "true", "1"]
_REJECT = ["reject", "rejected", "no", "n", "false", "0"]


def read_batches(
    location: Location, settings: Input, *, labelled: bool, rows: int = 2**16
) -> Iterator[pa.Table]:
    """Every pair, in order and as spelled. `relation` is null where a row has none."""
    try:
        with location.open(compression="infer") as stream:
            for batch in _cells(location, stream, settings, rows):
                if len(pairs := _checked(location, batch, labelled)):
                    yield pairs
    except (EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{location}: is damaged or cut short ({error}).") from None
    except OSError as error:
        if isinstance(error, ConnectionError | TimeoutError):
            raise  # Spark retries these
        raise InputError(f"{location}: cannot be read ({error}).") from None


def read_table(urls: Sequence[str], settings: Input, *, labelled: bool) -> pa.Table:
    """All the pairs of some files, folders or globs."""
    return read_files(list_files(urls), settings, labelled=labelled)


def read_files(files: Sequence[PairFile], settings: Input, *, labelled: bool) -> pa.Table:
    """The files' pairs in memory, with a `file` column."""
    batches = [
        batch.append_column("file", pa.repeat(str(file), len(batch)).dictionary_encode())
        for file in files
        for batch in read_batches(file.location, settings, labelled=labelled)
    ]
    if not batches:
        raise no_pairs(files)
    return pa.concat_tables(batches)


def check_head(location: Location, settings: Input, *, labelled: bool) -> pa.Table | None:
    """Read a file's first rows, so that what they show is reported before Spark starts."""
    with closing(read_batches(location, settings, labelled=labelled, rows=HEAD_PAIRS)) as batches:  # type: ignore[type-var]
        return next(batches, None)


def no_pairs(files: Sequence[PairFile]) -> InputError:
    return InputError(f"{', '.join(map(str, files[:3]))}: is empty, it holds no pairs.")


def _cells(location: Location, stream: IO[bytes], settings: Input, size: int) -> Iterator[pa.Table]:
    magic = stream.read(4)
    stream.seek(0)
    if magic == b"PAR1":
        return _parquet_cells(location, stream, settings, size)
    if magic == b"PK\x03\x04":
        content = io.BytesIO(stream.read())
        if "[Content_Types].xml" not in zipfile.ZipFile(content).namelist():
            raise InputError(
                f"{location}: is an archive but no .xlsx workbook. Save it as .xlsx or CSV."
            )
        rows = formats.workbook_rows(location, content, settings.sheet)
    elif magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{location}: is an .xls or a locked workbook. Save it as plain .xlsx.")
    elif magic:
        rows = formats.text_rows(location, stream, settings)
    else:
        rows = iter(())
    return _row_cells(location, rows, settings, size)


def _parquet_cells(
    location: Location, stream: IO[bytes], settings: Input, size: int
) -> Iterator[pa.Table]:
    file = pq.ParquetFile(stream)
    names = file.schema_arrow.names
    first = next(file.iter_batches(HEAD_ROWS), None)
    if first is None:
        return
    head = [(0, names)] + [
        (1, [formats.cell_text(v) for v in row.values()]) for row in first.to_pylist()
    ]
    roles = find_layout(location, head, settings, named=True).roles
    wanted = {role: names[column] for role, column in roles.items() if column < len(names)}
    if "object" not in wanted or "subject" not in wanted:
        raise InputError(f"{location}: has columns {names}, and needs a subject and an object.")
    start = 1
    for batch in file.iter_batches(size, columns=list(wanted.values())):
        cells = {role: batch[name].cast(pa.string()).fill_null("") for role, name in wanted.items()}
        yield pa.table({"line": pa.arange(start, start + len(batch)), **cells})
        start += len(batch)


def _row_cells(
    location: Location, rows: Iterator[Row], settings: Input, size: int
) -> Iterator[pa.Table]:
    filled = (row for row in rows if "".join(row[1]).strip())
    head = list(itertools.islice(filled, HEAD_ROWS))
    if not head:
        return
    layout = find_layout(location, head, settings)
    header = head[layout.first_row - 1][1] if layout.first_row else None
    # Exports that were joined, or printed in pages, repeat their header.
    body = (row for row in itertools.chain(head[layout.first_row :], filled) if row[1] != header)
    while len(batch := _columns(location, itertools.islice(body, size), layout)):
        yield batch


def _columns(location: Location, rows: Iterator[Row], layout: Layout) -> pa.Table:
    width = layout.width or max(layout.roles.values()) + 1
    lines: list[int] = []
    flat: list[str] = []  # one list of strings, since the collector would scan a list per row
    for line, cells in rows:
        if len(cells) != width:
            if layout.width and filled_width(cells) > width:
                raise InputError(
                    f"{location}, line {line}: has {filled_width(cells)} cells where {width} are "
                    "expected. Quote a term that holds the delimiter, or use --columns."
                )
            cells = (cells + [""] * width)[:width]
        lines.append(line)
        flat += cells
    columns = {role: pa.array(flat[at::width], pa.string()) for role, at in layout.roles.items()}
    return pa.table({"line": pa.array(lines, pa.int64()), **columns})


def _checked(location: Location, batch: pa.Table, labelled: bool) -> pa.Table:
    cells = {
        name: pc.utf8_trim(batch[name], " \t\r\n\xa0\u200b\u3000")
        for name in batch.column_names[1:]
    }
    relation = cells.get("relation", pa.repeat("", len(batch)))
    if "decision" in cells and labelled:
        relation = _reviewed(relation, cells["decision"])
    table = pa.table(
        {
            "line": batch["line"],
            "subject": cells["subject"],
            "object": cells["object"],
            "relation": relation,
        }
    )
    if "decision" in cells and labelled:
        table = table.filter(pc.not_equal(cells["decision"], ""))
    problems = []
    for role in ("subject", "object", "relation")[: 2 + labelled]:
        lengths = pc.utf8_length(table[role])
        for wrong, cause in (
            (pc.equal(lengths, 0), f"the row is short, it has no {role}"),
            (pc.greater(lengths, MAX_TERM), f"the {role} is over {MAX_TERM} characters long"),
            (
                pc.and_(
                    pc.starts_with(table[role], formats.NOT_TEXT),
                    pc.not_equal(table[role], REJECTED),
                ),
                f"the {role} is a date, a list or another value that is not text",
            ),
        ):
            if (row := pc.index(wrong, True).as_py()) >= 0:
                problems.append((table["line"][row].as_py(), cause))
    if problems:
        line, cause = min(problems, key=lambda problem: problem[0])
        hint = ". Cells are separated by tabs, commas or semicolons" if "no object" in cause else ""
        raise InputError(f"{location}, line {line}: {cause}{hint}.")
    return table.set_column(
        3, "relation", pc.if_else(pc.equal(table["relation"], ""), None, table["relation"])
    )


def _reviewed(suggested: pa.ChunkedArray, decision: pa.ChunkedArray) -> pa.ChunkedArray:
    """A review sheet's labels: the suggestion if accepted, or the relation written in its place."""
    mark = pc.utf8_lower(decision)
    corrected = pc.if_else(pc.is_in(mark, pa.array(_REJECT)), REJECTED, decision)
    return pc.if_else(pc.is_in(mark, pa.array(_ACCEPT)), suggested, corrected)

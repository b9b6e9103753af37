"""A pair file as Arrow batches of line, subject, object and relation."""

import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spherere.config import Input
from spherere.errors import InputError
from spherere.storage.location import Location, redact
from spherere.storage.pairs import formats
from spherere.storage.pairs.files import PairFile, list_files
from spherere.storage.pairs.layout import HEAD_ROWS, Layout, Row, column_roles, filled_width, find_layout
from spherere.storage.pairs.spreadsheet import GUARD

MAX_TERM = 500
HEAD_PAIRS = 5000
REJECTED = "\x00rejected"  # a reviewer's "no", which training reads as the unrelated label
_ACCEPT = ["accept", "accepted", "yes", "y", "ok", "x", "true", "1"]
_REJECT = ["reject", "rejected", "no", "n", "false", "0"]


def read_batches(
    location: Location, settings: Input, *, labelled: bool, rows: int = 2**16
) -> Generator[pa.Table, None, None]:
    """Every pair, in order and as spelled. `relation` is null where a row has none."""
    with opened(location) as stream:
        lines = file_rows(location, stream, settings)
        batches = (
            _parquet_cells(location, stream, settings, rows)
            if lines is None
            else _row_cells(location, lines, settings, rows)
        )
        for batch in batches:
            if len(pairs := checked(location, batch, labelled)):
                yield pairs


@contextmanager
def opened(location: Location) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed. Whatever goes wrong in reading them names the file."""
    try:
        with location.open(compression="infer") as stream:
            yield stream
    except (
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        pa.ArrowException,
        UnicodeError,
    ) as error:
        raise InputError(f"{location}: is damaged or cut short ({error}).") from None
    except OSError as error:
        if isinstance(error, ConnectionError | TimeoutError):
            raise  # Spark retries these
        raise InputError(f"{location}: cannot be read ({redact(str(error))}).") from None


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
    with closing(read_batches(location, settings, labelled=labelled, rows=HEAD_PAIRS)) as batches:
        return next(batches, None)


def no_pairs(files: Sequence[PairFile]) -> InputError:
    return InputError(f"{', '.join(map(str, files[:3]))}: is empty, it holds no pairs.")


def file_rows(
    location: Location,
    stream: IO[bytes],
    settings: Input,
    is_header: Callable[[list[str]], object] = column_roles,
) -> Iterator[Row] | None:
    """The rows of a text file or a workbook, told apart by content; None for Parquet."""
    magic = stream.read(4)
    stream.seek(0)
    if magic == b"PAR1":
        return None
    if magic == b"PK\x03\x04":
        content = io.BytesIO(stream.read())
        if "xl/workbook.xml" not in zipfile.ZipFile(content).namelist():
            raise InputError(f"{location}: is an archive but no .xlsx workbook. Save it as .xlsx or CSV.")
        return formats.workbook_rows(location, content, settings.sheet, is_header)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{location}: is an .xls or a locked workbook. Save it as plain .xlsx.")
    return formats.text_rows(location, stream, settings) if magic else iter(())


def named_columns(source: object, names: list[str], head: list[list[str]], settings: Input) -> dict[str, int]:
    """Each role's column in a table whose columns have names."""
    rows = [(1, cells) for cells in (names, *head)]
    roles = find_layout(source, rows, settings, named=True).roles
    if max(roles["subject"], roles["object"]) >= len(names):
        raise InputError(f"{source}: has columns {names}, and needs a subject and an object.")
    return {role: column for role, column in roles.items() if column < len(names)}


def head_cells(table: pa.Table | pa.RecordBatch) -> list[list[str]]:
    columns = (column.to_pylist() for column in table.slice(0, HEAD_ROWS).columns)
    return [list(map(formats.cell_text, row)) for row in zip(*columns, strict=True)]


def _parquet_cells(location: Location, stream: IO[bytes], settings: Input, size: int) -> Iterator[pa.Table]:
    file = pq.ParquetFile(stream)
    names, first = file.schema_arrow.names, next(file.iter_batches(HEAD_ROWS), None)
    if first is None:
        return
    wanted = {
        role: names[at] for role, at in named_columns(location, names, head_cells(first), settings).items()
    }
    start = 1
    for batch in file.iter_batches(size, columns=list(wanted.values())):
        cells = {role: batch[name].cast(pa.string()).fill_null("") for role, name in wanted.items()}
        yield pa.table({"line": pa.arange(start, start + len(batch)), **cells})
        start += len(batch)


def _row_cells(location: Location, rows: Iterator[Row], settings: Input, size: int) -> Iterator[pa.Table]:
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


def checked(location: object, batch: pa.Table, labelled: bool) -> pa.Table:
    cells = {name: pc.utf8_trim(batch[name], " \t\r\n\xa0\u200b\u3000") for name in batch.column_names[1:]}
    if "decision" in cells and not str(location).lower().endswith(".xlsx"):
        cells = {name: pc.replace_substring_regex(column, GUARD, r"\1") for name, column in cells.items()}
    relation = cells.get("relation", pa.repeat("", len(batch)))
    if "decision" in cells and labelled:
        relation = _reviewed(relation, cells["decision"])
    table = pa.table(
        {"line": batch["line"], "subject": cells["subject"], "object": cells["object"], "relation": relation}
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
                pc.and_(pc.starts_with(table[role], formats.NOT_TEXT), pc.not_equal(table[role], REJECTED)),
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

"""Each row-based file format as one stream of (line number, cells)."""

import contextlib
import csv
import io
import itertools
import json
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import chardet

from spherere.config import Input
from spherere.errors import InputError
from spherere.storage.location import Location
from spherere.storage.pairs.layout import HEAD_ROWS, Row, column_roles

MAX_LINE = 100_000
_SNIFF_BYTES = 2**20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "gb18030", "cp932")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_SPACE_AFTER_QUOTE = re.compile(r'(?<!")" +(?=[,;|]|$)')
_MAX_CELL_LINES = 50
NOT_TEXT = "\x00"

log = logging.getLogger(__name__)


def text_lines(location: Location, stream: IO[bytes], encoding: str | None) -> Iterator[str]:
    """Decoded lines, with their ends as \\n."""
    if encoding is None:
        encoding = chardet.detect(
            stream.read(_SNIFF_BYTES), max_bytes=_SNIFF_BYTES, include_encodings=_ENCODINGS
        )["encoding"]
        stream.seek(0)
        if encoding is None:
            raise InputError(f"{location}: is not text, Parquet or an .xlsx workbook.")
        encoding = encoding.replace("ascii", "utf-8")
        if not encoding.lower().startswith("utf"):
            log.warning("%s is not Unicode: reading it as %s (see --encoding)", location, encoding)
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise InputError(f"{location}, line {number}: is over {MAX_LINE:,} characters long.")
        if line.isascii() and "\x00" not in line:
            yield line
        elif _UNDECODED.search(line):
            raise InputError(
                f"{location}, line {number}: is not {encoding} text. "
                "Name the file's encoding, as in --encoding cp1252."
            )
        else:
            yield line.lstrip("\ufeff")  # joined files have a mark in the middle too


def text_rows(location: Location, stream: IO[bytes], settings: Input) -> Iterator[Row]:
    lines = text_lines(location, stream, settings.encoding)
    head = list(itertools.islice(lines, HEAD_ROWS))
    filled = [line.strip() for line in head if line.strip()]
    if filled and re.match(r'\{\s*"|\[\s*".*"\s*[,\]]', filled[0]):
        return _json_rows(location, itertools.chain(head, lines))
    if filled and re.match(r"\[\s*(\{|\[|$)", filled[0]):
        raise InputError(f"{location}: is one JSON array. Write JSON Lines: one pair on each line.")
    delimiter = settings.delimiter
    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):  # Excel's own hint
        delimiter, head[0] = delimiter or hint[1], "\n"
    delimiter = delimiter or _delimiter(head)
    if delimiter == "\t":
        return _tab_rows(itertools.chain(head, lines), _usual_width(head, "\t")[1])
    return _csv_rows(location, itertools.chain(head, lines), delimiter)


def _usual_width(head: list[str], delimiter: str) -> tuple[float, int]:
    """The share of the rows that have the commonest number of cells above one, and that number."""
    text = re.sub(
        rf'(?:^|(?<={re.escape(delimiter)})) *"(?:[^"]|"")*"(?= *(?:{re.escape(delimiter)}|$))',
        "x",
        "".join(head),
        flags=re.MULTILINE,
    )
    widths = Counter(line.count(delimiter) + 1 for line in text.split("\n") if line.strip())
    return max(
        ((rows / widths.total(), width) for width, rows in widths.items() if width > 1), default=(0, 1)
    )


def _delimiter(head: list[str]) -> str:
    """The one that splits the most rows alike. Terms seldom hold a tab or a semicolon, so those win ties."""
    fits = {delimiter: _usual_width(head, delimiter) for delimiter in "\t;,|"}
    return max(fits, key=lambda delimiter: (fits[delimiter][0], min(fits[delimiter][1], 3)))


def _tab_rows(lines: Iterator[str], width: int) -> Iterator[Row]:
    """A quote mark is part of a term unless it wraps a whole cell, as Excel's do."""
    ahead: deque[str] = deque()
    number = 1
    while line := ahead.popleft() if ahead else next(lines, ""):
        cells, joined = line.rstrip("\n").split("\t"), 0
        if '"' in line:
            ahead.extend(itertools.islice(lines, _MAX_CELL_LINES - len(ahead)))
            cells, joined = _quoted_cells([line, *ahead], width)
            for _ in range(joined):
                ahead.popleft()
        yield number, cells
        number += 1 + joined


def _quoted_cells(lines: list[str], width: int) -> tuple[list[str], int]:
    """The cells of the row that starts on the first line, and how many more lines it takes."""
    reader = csv.reader(lines, delimiter="\t", strict=True)
    with contextlib.suppress(csv.Error):
        cells = next(reader)
        # Two stray quote marks must not swallow the whole rows between them.
        spanned = [line.count("\t") + 1 for line in lines[: reader.line_num]]
        if len(spanned) == 1 or (len(cells) == width and min(spanned) < width):
            return cells, len(spanned) - 1
    cells = lines[0].rstrip("\n").split("\t")
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells], 0


def _csv_rows(location: Location, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    # Strict, so that an unclosed quote is an error and not a cell that holds the next rows.
    trimmed = (_SPACE_AFTER_QUOTE.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{location}, line {number}: a quoted cell is not closed properly ({error}). "
            'In CSV, a quote mark inside a cell is written as "".'
        ) from None


def _json_rows(location: Location, lines: Iterable[str]) -> Iterator[Row]:
    """Objects become a header row and then rows of the fields that it names."""
    header: list[str] | None = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        except ValueError as error:
            raise InputError(f"{location}, line {number}: is not JSON ({error}).") from None
        if isinstance(record, dict):
            fields = list(record)
            roles = column_roles(fields)
            if header is None:
                header = ["subject", "object", "relation"] if roles else fields
                yield number, header
            if roles:
                record = {role: record[fields[column]] for role, column in roles.items()}
            record = [record.get(name) for name in header]
        if not isinstance(record, list):
            raise InputError(f"{location}, line {number}: is not a JSON object or array.")
        yield number, [cell_text(value) for value in record]


def workbook_rows(
    location: Location, stream: IO[bytes], sheet: str | None, is_header: Callable[[list[str]], object]
) -> Iterator[Row]:
    import openpyxl  # slow to import, and most runs read no workbook

    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)

    def rows(name: str) -> Iterator[Row]:
        workbook[name].reset_dimensions()  # some writers state a wrong size
        for number, values in enumerate(workbook[name].iter_rows(values_only=True), 1):
            yield number, [cell_text(value) for value in values]

    if sheet is None:
        visible = [page.title for page in workbook.worksheets if page.sheet_state == "visible"]
        heads = {name: [row for _, row in itertools.islice(rows(name), HEAD_ROWS)] for name in visible}
        headed = [name for name, head in heads.items() if any(map(is_header, head))]
        tables = [name for name, head in heads.items() if any(sum(map(bool, row)) > 1 for row in head)]
        choices = headed or tables or visible[:1]
        if len(choices) > 1:
            raise InputError(f"{location}: sheets {choices} could each hold the pairs. Use --sheet.")
        sheet = choices[0]
    elif sheet not in workbook.sheetnames:
        raise InputError(f"{location}: has no sheet {sheet!r}, only {workbook.sheetnames}.")
    return rows(sheet)


def cell_text(value: Any) -> str:
    """A typed cell as the text that was typed. NOT_TEXT marks one whose text is lost."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    return f"{NOT_TEXT}{value}"
